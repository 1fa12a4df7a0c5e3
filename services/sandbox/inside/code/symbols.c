/* symbols.c - The file verbs that list symbols with no language server. */
#include "services/sandbox/inside/code/findings.h"
#include "services/sandbox/inside/code/tags.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_verbs.h"

#include <sys/stat.h>

/* The name itself comes first, and a definition before its declarations. */
static int rank_match(const json_t *tag, const char *query)
{
    const char *name = json_get_text(tag, "name");
    int closeness = (strcmp(name, query) != 0) + (g_ascii_strcasecmp(name, query) != 0) +
                    (g_ascii_strncasecmp(name, query, strlen(query)) != 0);
    return 2 * closeness +
           (json_has_text(tag, "kind", "prototype") || json_has_text(tag, "kind", "externvar"));
}

static json_t *list_symbols(const GPtrArray *paths, const char *query, GError **error)
{
    json_t *tags = tags_read(paths, query, error);
    for (size_t i = 0; i < json_array_size(tags); i++) {
        json_t *tag = json_array_get(tags, i);
        json_object_del(tag, "is_top");
        json_object_del(tag, "is_public");
        if (query)
            json_object_set_new(tag, "rank", json_integer(rank_match(tag, query)));
    }
    return tags ? findings_new(tags, query ? CODE_MAX_ITEMS : CODE_MAX_OUTLINE) : NULL;
}

bool files_outline(const json_t *arguments, FileAnswer *answer, GError **error)
{
    answer->path = disk_resolve(json_get_text(arguments, "path"), error);
    g_autoptr(GString) content = answer->path ? disk_load(answer->path, error) : NULL;
    if (!content)
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, answer->path);
    answer->data = list_symbols(paths, NULL, error);
    return answer->data != NULL;
}

static GPtrArray *list_holders(const char *top, const char *query, bool is_whole, GError **error)
{
    const char *options[] = { "--files-with-matches",
                              "--fixed-strings",
                              "--ignore-case",
                              "--regexp",
                              query,
                              is_whole ? "--word-regexp" : NULL,
                              NULL };
    return tags_list_files(top, options, error);
}

bool files_find_symbol(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_autofree char *query = listing_last_word(json_get_text(arguments, "q"));
    if (!*query)
        return fail(error, APP_ERROR_INVALID, "Give a symbol's name, or a part of one.");
    struct stat status;
    answer->path = disk_resolve(json_get_text(arguments, "path"), error);
    g_auto(Descriptor) top = answer->path ? disk_open(answer->path, &status, error) : -1;
    g_autoptr(GPtrArray) all = top < 0 ? NULL : list_holders(answer->path, query, false, error);
    if (!all)
        return false;

    bool is_common = all->len > TAGS_MAX_FILES;
    g_autoptr(GPtrArray) paths =
        is_common ? list_holders(answer->path, query, true, error) : g_ptr_array_ref(all);
    answer->data = paths ? list_symbols(paths, query, error) : NULL;
    if (answer->data && is_common) {
        json_object_set_new(answer->data, "more", json_true());
        findings_note(answer->data,
                      "%u files hold that, and only %u that have it as a word were read. Give more "
                      "of the name, or a path.",
                      all->len, MIN(paths->len, TAGS_MAX_FILES));
    }
    return answer->data != NULL;
}
