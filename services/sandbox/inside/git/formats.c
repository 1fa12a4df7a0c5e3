#include "services/sandbox/inside/git/formats.h"

#include "common/sandbox/git.h"
#include "common/text.h"
#include "services/sandbox/inside/git/repository.h"

enum { MAX_MESSAGE_BYTES = 4000 };

/* Walks through fields that each end with a NUL. */
typedef struct {
    const char *next;
    const char *end;
} Fields;

/* Gives "" past the last. */
static const char *take_field(Fields *fields)
{
    if (fields->next >= fields->end)
        return "";
    const char *field = fields->next;
    fields->next += strlen(field) + 1;
    return field;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

static const char *after_words(const char *text, int count)
{
    for (; text && count > 0; count--)
        if ((text = strchr(text, ' ')))
            text++;
    return text;
}

static void read_header(json_t *status, const char *header)
{
    const char *value = NULL;
    if ((value = after_prefix(header, "# branch.oid ")) && !g_str_equal(value, "(initial)")) {
        json_object_set_new(status, "commit", json_from_string(value));
    } else if ((value = after_prefix(header, "# branch.head ")) &&
               !g_str_equal(value, "(detached)")) {
        json_object_set_new(status, "branch", json_from_string(value));
    } else if ((value = after_prefix(header, "# branch.upstream "))) {
        json_object_set_new(status, "upstream", json_from_string(value));
    } else if ((value = after_prefix(header, "# branch.ab +"))) {
        char *rest = NULL;
        json_object_set_new(status, "ahead", json_integer(g_ascii_strtoll(value, &rest, 10)));
        const char *behind = after_prefix(rest, " -") ?: "0";
        json_object_set_new(status, "behind", json_integer(g_ascii_strtoll(behind, NULL, 10)));
    }
}

static const char *change_name(char letter)
{
    switch (letter) {
    case '.':
        return NULL;
    case 'A':
    case 'C':
        return "added";
    case 'D':
        return "deleted";
    case 'R':
        return "renamed";
    default:
        return "modified";
    }
}

/* The entry's kind says how many words come before its path. */
static const char *path_of(const char *entry)
{
    static const struct {
        const char *kind;
        int n_words;
    } kinds[] = { { "1 ", 8 }, { "2 ", 9 }, { "u ", 10 }, { "? ", 1 } };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(entry, kinds[i].kind))
            return after_words(entry, kinds[i].n_words);
    return NULL;
}

static json_t *describe_file(const char *entry, const char *path, const char *old_path)
{
    const char *staged = NULL;
    const char *unstaged = *entry == '?' ? "untracked" : "conflicted";
    if (g_ascii_isdigit(*entry)) {
        staged = change_name(entry[2]);
        unstaged = change_name(entry[3]);
    }
    return json_pack("{s:o, s:o?, s:s?, s:s?}", "path", json_from_string(path), "old_path",
                     old_path ? json_from_string(old_path) : NULL, "staged", staged, "unstaged",
                     unstaged);
}

json_t *git_parse_status(const GString *bytes)
{
    json_t *files = json_array();
    json_t *status = json_pack("{s:n, s:n, s:n, s:i, s:i, s:o}", "branch", "commit", "upstream",
                               "ahead", 0, "behind", 0, "files", files);
    json_int_t n_files = 0;
    for (Fields fields = { bytes->str, bytes->str + bytes->len }; fields.next < fields.end;) {
        const char *entry = take_field(&fields);
        const char *old_path = *entry == '2' ? take_field(&fields) : NULL;
        const char *path = path_of(entry);
        if (!path)
            read_header(status, entry);
        else if (++n_files <= GIT_MAX_FILES)
            json_array_append_new(files, describe_file(entry, path, old_path));
    }
    json_object_set_new(status, "n_files", json_integer(n_files));
    return status;
}

/* A commit may claim any time at all; one that RFC 3339 cannot write becomes 1970. */
static json_t *time_of(const char *seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(g_ascii_strtoll(seconds, NULL, 10));
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    return json_string(text ?: "1970-01-01T00:00:00Z");
}

static json_t *short_text_of(const char *bytes)
{
    g_autofree char *text = text_from_bytes(bytes, strlen(bytes));
    g_strchomp(text);
    return json_stringn(text, text_fit(text, MAX_MESSAGE_BYTES));
}

json_t *git_parse_log(const GString *bytes)
{
    json_t *commits = json_array();
    for (Fields fields = { bytes->str, bytes->str + bytes->len }; fields.next < fields.end;) {
        json_t *commit = json_object();
        json_object_set_new(commit, "commit", json_from_string(take_field(&fields)));
        json_object_set_new(commit, "author", short_text_of(take_field(&fields)));
        json_object_set_new(commit, "email", short_text_of(take_field(&fields)));
        json_object_set_new(commit, "time", time_of(take_field(&fields)));
        json_object_set_new(commit, "subject", short_text_of(take_field(&fields)));
        json_object_set_new(commit, "body", short_text_of(take_field(&fields)));
        json_array_append_new(commits, commit);
    }
    return commits;
}

/* Local branches sort first, so a remote's is known to have none by the time it comes. */
json_t *git_parse_branches(const GString *bytes)
{
    json_t *branches = json_array();
    g_auto(GStrv) lines = g_strsplit(bytes->str, "\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(seen, "HEAD");
    /* However many there are, a place is kept for the current one. */
    size_t room = GIT_MAX_BRANCHES - (*bytes->str == '*' || strstr(bytes->str, "\n*"));
    for (char **line = lines; *line && **line; line++) {
        room += **line == '*';
        const char *local = after_prefix(*line + 1, LOCAL_BRANCHES);
        const char *name = local ?: after_prefix(*line + 1, REMOTE_BRANCHES);
        if (name && g_hash_table_add(seen, (char *)name) && json_array_size(branches) < room)
            json_array_append_new(branches,
                                  json_pack("{s:o, s:b, s:b}", "name", json_from_string(name),
                                            "current", **line == '*', "remote_only", !local));
    }
    const size_t n_unlisted = g_hash_table_size(seen) - 1 - json_array_size(branches);
    json_t *note = n_unlisted > 0
                       ? json_sprintf("Only %d branches are listed, and %zu more are not.",
                                      GIT_MAX_BRANCHES, n_unlisted)
                       : NULL;
    return json_pack("{s:o, s:b, s:o?}", "items", branches, "more", n_unlisted > 0, "note", note);
}

char *git_parse_default_branch(const GString *bytes)
{
    const char *name = after_prefix(bytes->str, "ref: " LOCAL_BRANCHES);
    return name ? g_strndup(name, strcspn(name, "\t")) : NULL;
}
