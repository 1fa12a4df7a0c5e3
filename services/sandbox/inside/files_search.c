/* files_search.c - The verbs that find files. ripgrep does the walking, and follows no link. */
#include "common/text.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_hits.h"
#include "services/sandbox/inside/files_program.h"
#include "services/sandbox/inside/files_text.h"
#include "services/sandbox/inside/files_verbs.h"

#include <fcntl.h>

#define LINE_OPTIONS                                                                               \
    "--line-number", "--with-filename", "--no-heading", "--crlf", "--max-columns=300",             \
        "--max-columns-preview"

enum { MAX_HITS = 1000, MAX_HITS_BYTES = 512 * 1024 };

/* False, with nothing appended, if the line would not fit in room. */
static bool append_line(GString *out, const char *bytes, size_t length, size_t room)
{
    g_autofree char *text = text_from_bytes(bytes, length);
    if (out->len + strlen(text) >= room)
        return false;
    g_string_append_printf(out, "%s\n", text);
    return true;
}

static char *describe_entry(Descriptor folder, const char *name)
{
    struct stat status = { 0 };
    char target[PATH_MAX] = "";
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return g_strdup(name);
    if (S_ISDIR(status.st_mode))
        return g_strconcat(name, "/", NULL);
    if (S_ISREG(status.st_mode))
        return g_strdup_printf("%s (%jd bytes)", name, (intmax_t)status.st_size);
    if (readlinkat(folder, name, target, sizeof target - 1) > 0)
        return g_strconcat(name, " -> ", target, NULL);
    return g_strconcat(name, " (not a file)", NULL);
}

static Descriptor open_path(const char *path, FileAnswer *answer, struct stat *status,
                            GError **error)
{
    answer->path = disk_resolve(path, error);
    return answer->path ? disk_open(answer->path, status, error) : -1;
}

bool files_list(const json_t *arguments, FileAnswer *answer, GError **error)
{
    struct stat status = { 0 };
    g_auto(Descriptor) folder =
        open_path(json_get_text(arguments, "path") ?: ".", answer, &status, error);
    if (folder < 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return fail(error, APP_ERROR_INVALID, "%s is a file; read_file shows it.", answer->path);
    g_autoptr(GPtrArray) names = disk_names(folder, answer->path, error);
    if (!names)
        return false;

    if (names->len == 0)
        g_string_append(answer->text, "[The folder is empty.]");
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *line = describe_entry(folder, names->pdata[i]);
        if (!append_line(answer->text, line, strlen(line), files_room(arguments))) {
            g_string_append_printf(answer->text, "[%u more. Pick among them with glob.]",
                                   names->len - i);
            break;
        }
    }
    return true;
}

/* A pattern with a slash starts at path, whereas ripgrep's start at the top of the folder. */
static char *glob_option(const char *pattern, const char *path)
{
    GString *option = g_string_new("--glob=");
    if (*pattern == '!')
        g_string_append_c(option, *pattern++);

    g_autofree char *top = g_get_current_dir();
    if (g_str_has_prefix(pattern, top) && pattern[strlen(top)] == '/')
        return g_string_free(g_string_append(option, pattern + strlen(top)), false);

    if (strchr(pattern, '/') && !g_str_equal(path, ".")) {
        for (const char *at = path; *at; at++)
            g_string_append_printf(option, strchr("\\*?[]{}!#", *at) ? "\\%c" : "%c", *at);
        if (!g_str_has_prefix(pattern, "./") && *pattern != '/')
            g_string_append_c(option, '/');
    }
    g_string_append(option, g_str_has_prefix(pattern, "./") ? pattern + 1 : pattern);
    return g_string_free(option, false);
}

/* A last line without its end was cut short. */
static void append_found(GString *out, const GString *found, size_t room)
{
    g_autoptr(GString) lines = content_with_lf(found->str, found->len);
    const char *at = lines->str;
    const char *end = at + lines->len;
    for (const char *stop = NULL; (stop = memchr(at, '\n', (size_t)(end - at))); at = stop + 1) {
        const char *start = g_str_has_prefix(at, "./") ? at + 2 : at;
        if (!append_line(out, start, (size_t)(stop - start), room))
            break;
    }
    if (at < end)
        g_string_append(out, "[There is more. Narrow the path or the pattern.]");
    else if (lines->len == 0)
        g_string_append(
            out, "[Nothing matches. What .gitignore lists is skipped, unless it is the path.]");
}

/* A glob overrides .gitignore for the folders that it matches, so one for everything in a folder
 * would walk into node_modules. Returns that folder, to be searched without a glob; or NULL. */
static char *whole_folder(const char *pattern, const char *path)
{
    size_t literal = strcspn(pattern, "*?[{!\\");
    const char *rest = pattern + literal;
    bool is_all = g_str_equal(rest, "**") || g_str_equal(rest, "**/*") || g_str_equal(pattern, "*");
    if (!is_all || *pattern == '/' || (literal > 0 && rest[-1] != '/'))
        return NULL;
    return g_strdup_printf("%s/%.*s", path, (int)literal, pattern);
}

/* options ends with a NULL, and pattern, which picks the files, may be NULL. */
static GString *walk(const json_t *arguments, const char **options, const char *pattern,
                     size_t max_bytes, FileAnswer *answer, GError **error)
{
    const char *path = json_get_text(arguments, "path") ?: ".";
    g_autofree char *folder = pattern ? whole_folder(pattern, *path ? path : ".") : NULL;
    struct stat status = { 0 };
    g_auto(Descriptor) checked = open_path(folder ?: path, answer, &status, error);
    if (checked < 0)
        return NULL;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, FILES_RIPGREP, NULL);
    g_strv_builder_addv(builder, options);
    g_autofree char *glob =
        folder || !pattern || text_is_blank(pattern) ? NULL : glob_option(pattern, answer->path);
    if (glob)
        g_strv_builder_add(builder, glob);
    g_autofree char *start =
        g_str_equal(answer->path, ".") ? g_strdup(".") : g_strconcat("./", answer->path, NULL);
    g_strv_builder_add_many(builder, "--glob=!.git", start, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    const Program ripgrep = { .argv = (const char **)argv,
                              .max_bytes = max_bytes,
                              .max_status = 1 };
    return program_run(&ripgrep, error);
}

static bool search(const json_t *arguments, const char **options, const char *pattern,
                   FileAnswer *answer, GError **error)
{
    /* Its lines shrink by "./" and CR, so twice the room is always more than fits. */
    size_t room = files_room(arguments);
    g_autoptr(GString) found = walk(arguments, options, pattern, 2 * room, answer, error);
    if (found)
        append_found(answer->text, found, room);
    return found != NULL;
}

bool files_glob(const json_t *arguments, FileAnswer *answer, GError **error)
{
    const char *options[] = { "--sort=path", "--files", NULL };
    return search(arguments, options, json_get_text(arguments, "pattern"), answer, error);
}

bool files_grep(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_autofree char *context =
        g_strdup_printf("--context=%d", (int)json_get_int(arguments, "context"));
    const char *options[] = {
        "--sort=path",
        LINE_OPTIONS,
        context,
        json_get_bool(arguments, "ignore_case") ? "--ignore-case" : "--case-sensitive",
        "--regexp",
        json_get_text(arguments, "pattern"),
        NULL,
    };
    return search(arguments, options, json_get_text(arguments, "glob"), answer, error);
}

/* Sorting would keep ripgrep to one thread, so that is done afterwards. */
bool files_search(const json_t *arguments, FileAnswer *answer, GError **error)
{
    const char *options[] = {
        "--null",
        LINE_OPTIONS,
        json_get_bool(arguments, "match_case") ? "--case-sensitive" : "--ignore-case",
        json_get_bool(arguments, "regex") ? "--no-fixed-strings" : "--fixed-strings",
        "--regexp",
        json_get_text(arguments, "q"),
        NULL,
    };
    g_autoptr(GString) found =
        walk(arguments, options, json_get_text(arguments, "glob"), MAX_HITS_BYTES, answer, error);
    if (!found)
        return false;

    json_t *hits = hits_parse(found->str, found->len);
    bool has_more = found->len > MAX_HITS_BYTES || json_array_size(hits) > MAX_HITS;
    while (json_array_size(hits) > MAX_HITS)
        json_array_remove(hits, json_array_size(hits) - 1);
    answer->data = json_pack("{s:o, s:b}", "items", hits, "more", has_more);
    return true;
}
