/* map.c - A repository at a glance: its folders, and the main symbols of its main files.
 *
 * The files are chosen first, so that Ctags reads only as many as the map has room for.
 */
#include "common/text.h"
#include "services/sandbox/inside/code/findings.h"
#include "services/sandbox/inside/code/importance.h"
#include "services/sandbox/inside/code/tags.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_verbs.h"

enum {
    BYTES_PER_TOKEN = 3, /* names and paths take more tokens than prose */
    FOLDERS_SHARE = 6,   /* they may have this part of the room */
    NAMES_BYTES = 160,   /* for one file */
    FILES_AT_ONCE = 40,
};

/* In each, one group takes the name of what is imported. */
static const char import_pattern[] =
    "(?-u)^(?:#\\s*include\\s*[\"<]([^\">]+)"
    "|(?:import|export|\\})[^'\"]*['\"]([^'\" ]+)['\"];?\\s*$"
    "|\\t(?:\\w+ )?\"([\\w./-]+)\"\\s*$"
    "|(?:(?:const|let|var|local) [^=]*= *)?require(?:_relative)?[( ]['\"]([^'\"]+)"
    "|(?:from|import(?: static)?|(?:pub )?use|using) ([\\w.:\\\\]+))";

/* What tests import says little about what matters. */
static GString *list_imports(GError **error)
{
    const char *options[] = { "--no-filename",
                              "--no-line-number",
                              "--only-matching",
                              "--replace=$1$2$3$4$5",
                              "--glob=!{test,tests,testdata,__tests__}/",
                              "--glob=!*[._]{test,spec}.*",
                              "--regexp",
                              import_pattern,
                              NULL };
    return tags_search(".", options, error);
}

/* The paths are in order, so those of a folder are together. */
static void append_folders(GString *out, const GPtrArray *paths, const char *top, size_t room)
{
    size_t skipped = g_str_equal(top, ".") ? 0 : strlen(top) + 1;
    g_string_append_printf(out, "Source files: %u", paths->len);
    const char *joint = ", in ";
    for (unsigned i = 0, next = 0; i < paths->len; i = next) {
        const char *path = paths->pdata[i];
        const char *slash = strlen(path) > skipped ? strchr(path + skipped, '/') : NULL;
        g_autofree char *folder = slash ? g_strndup(path, (size_t)(slash + 1 - path)) : NULL;
        for (next = i + 1;
             folder && next < paths->len && g_str_has_prefix(paths->pdata[next], folder);)
            next++;
        if (!folder)
            continue;
        if (out->len + strlen(folder) > room) {
            g_string_append(out, ", …");
            break;
        }
        g_string_append_printf(out, "%s%s (%u)", joint, folder + skipped, next - i);
        joint = ", ";
    }
    g_string_append(out, ".\n");
}

static bool is_kind(const json_t *tag, const char *kinds)
{
    return path_is_named(json_get_text(tag, "kind"), kinds);
}

/* What others can use comes first, and of that, types and functions. */
static int rank_tag(const json_t *tag)
{
    return 2 * !json_get_bool(tag, "is_public") +
           is_kind(tag, "@(macro|define|variable|var|externvar|const|constant|module|namespace)");
}

/* Each name once, as many as fit. The tags are the file's own. */
static char *describe_file(const char *path, const GPtrArray *tags)
{
    enum { FIRST_PRIVATE = 2, N_RANKS = 4 };
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned n_left_out = 0;
    for (int rank = 0; rank < N_RANKS && (rank != FIRST_PRIVATE || names->len == 0); rank++) {
        for (unsigned i = 0; i < tags->len; i++) {
            const json_t *tag = tags->pdata[i];
            const char *name = json_get_text(tag, "name");
            if (rank_tag(tag) != rank || !g_hash_table_add(seen, (void *)name))
                continue;
            if (names->len > NAMES_BYTES)
                n_left_out++;
            else
                g_string_append_printf(names, " %s%s", name,
                                       is_kind(tag, "@(func|function|prototype)") ? "()" : "");
        }
    }
    if (n_left_out > 0)
        g_string_append_printf(names, " +%u", n_left_out);
    g_autofree char *shown = text_summary(path, PATH_MAX);
    return g_strconcat(shown, ":", names->str, "\n", NULL);
}

/* A macro that is called at the top of a file looks like a prototype. */
static GPtrArray *select_tags(const json_t *tags, const char *path)
{
    GPtrArray *own = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(tags); i++) {
        json_t *tag = json_array_get(tags, i);
        if (json_has_text(tag, "path", path) && json_get_bool(tag, "is_top") &&
            !is_kind(tag, "@(implementation|enumerator|heredoc)") &&
            !(is_kind(tag, "prototype") && path_is_named(json_get_text(tag, "name"), "!(*[a-z]*)")))
            g_ptr_array_add(own, tag);
    }
    return own;
}

/* Adds a line for each file that has symbols, until one does not fit; room is then 0. */
static bool add_lines(GPtrArray *lines, const GPtrArray *paths, size_t *room, GError **error)
{
    json_auto_t *tags = tags_read(paths, NULL, error);
    for (unsigned i = 0; tags && *room > 0 && i < paths->len; i++) {
        g_autoptr(GPtrArray) own = select_tags(tags, paths->pdata[i]);
        if (own->len == 0)
            continue;
        g_autofree char *line = describe_file(paths->pdata[i], own);
        size_t length = strlen(line);
        if (length <= *room)
            g_ptr_array_add(lines, g_steal_pointer(&line));
        *room -= MIN(*room, length);
    }
    return tags != NULL;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_lines(const GPtrArray *ranked, size_t room, GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    const unsigned n_files = MIN(ranked->len, TAGS_MAX_FILES);
    for (unsigned next = 0; next < n_files && room > 0;) {
        g_autoptr(GPtrArray) batch = g_ptr_array_new();
        while (next < n_files && batch->len < FILES_AT_ONCE)
            g_ptr_array_add(batch, ranked->pdata[next++]);
        if (!add_lines(lines, batch, &room, error))
            return NULL;
    }
    g_ptr_array_sort(lines, compare_lines);
    return g_steal_pointer(&lines);
}

bool files_map(const json_t *arguments, FileAnswer *answer, GError **error)
{
    struct stat status;
    answer->path = disk_resolve(json_get_text(arguments, "path"), error);
    g_auto(Descriptor) top = answer->path ? disk_open(answer->path, &status, error) : -1;
    g_autoptr(GPtrArray) paths =
        top < 0 ? NULL : tags_list_files(answer->path, (const char *[]){ "--files", NULL }, error);
    g_autoptr(GString) imports = paths ? list_imports(error) : NULL;
    if (!imports)
        return false;

    size_t room = (size_t)json_get_int(arguments, "tokens") * BYTES_PER_TOKEN;
    room = MIN(room, (size_t)json_get_int(arguments, "max_bytes") ?: room);
    append_folders(answer->text, paths, answer->path, room / FOLDERS_SHARE);
    importance_sort(paths, imports->str);
    g_autoptr(GPtrArray) lines = list_lines(paths, room - MIN(room, answer->text->len), error);
    for (unsigned i = 0; lines && i < lines->len; i++)
        g_string_append(answer->text, lines->pdata[i]);
    return lines != NULL;
}
