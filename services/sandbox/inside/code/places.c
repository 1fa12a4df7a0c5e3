/* places.c - Where a symbol is defined, and where it is used.
 *
 * A server knows only of files that it has been shown, or that their projects take in. So it is
 * first shown those in which the symbol's name is written.
 */
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/sandbox/inside/code/findings.h"
#include "services/sandbox/inside/code/tags.h"
#include "services/sandbox/inside/files_disk.h"

#define TOP SANDBOX_FOLDER "/"

static json_t *find_position(const Paper *subject, const json_t *arguments, const char *word,
                             GError **error)
{
    const Spot from = { json_get_int(arguments, "line"), json_get_int(arguments, "column") };
    const char *at = *word ? listing_find(subject->listing, from, word) : NULL;
    if (at)
        return listing_position(subject->listing, at);
    g_autofree char *line = listing_quote(subject->listing, from.line);
    return fail_null(error, APP_ERROR_INVALID, "%s is not on line %d of %s, which %s%s",
                     json_get_text(arguments, "symbol"), (int)from.line, subject->path,
                     *line ? "reads: " : "is blank or past its end.", line);
}

static GPtrArray *list_mentions(const Language *language, const char *word, GError **error)
{
    const char *options[] = {
        "--files-with-matches", "--fixed-strings", "--word-regexp", "--regexp", word, NULL
    };
    g_autoptr(GPtrArray) paths = tags_list_files(".", options, error);
    GPtrArray *own = paths ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (unsigned i = 0; paths && i < paths->len; i++)
        if (language_dialect(language, paths->pdata[i]))
            g_ptr_array_add(own, g_strdup(paths->pdata[i]));
    return own;
}

static GPtrArray *list_definers(const Language *language, const char *word, GError **error)
{
    g_autoptr(GPtrArray) mentions = list_mentions(language, word, error);
    json_auto_t *tags = mentions ? tags_read(mentions, word, error) : NULL;
    GPtrArray *paths = tags ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (size_t i = 0; i < json_array_size(tags); i++)
        if (json_has_text(json_array_get(tags, i), "name", word))
            g_ptr_array_add(paths, g_strdup(json_get_text(json_array_get(tags, i), "path")));
    return paths;
}

/* Outside the folder only the system's files are quoted: not all who may ask can read the home. */
static Listing *read_listing(const Language *language, const char *absolute)
{
    if (g_str_has_prefix(absolute, TOP)) {
        g_autofree char *path = disk_resolve(absolute, NULL);
        g_autoptr(GString) content = path ? disk_load(path, NULL) : NULL;
        return content ? listing_new(language, content->str, content->len) : NULL;
    }
    g_autofree char *bytes = NULL;
    size_t length = 0;
    if (!g_str_has_prefix(absolute, "/usr/") ||
        !g_file_get_contents(absolute, &bytes, &length, NULL))
        return NULL;
    return listing_new(language, bytes, length);
}

/* As yet in the server's terms. */
static json_t *describe(const json_t *location)
{
    g_autofree char *named = g_filename_from_uri(json_get_text(location, "uri") ?: "", NULL, NULL);
    if (!named)
        return NULL;
    g_autofree char *absolute = g_canonicalize_filename(named, "/");
    g_autofree char *text = text_from_bytes(absolute, strlen(absolute));
    const json_t *start = json_object_get(json_object_get(location, "range"), "start");
    bool is_own = g_str_has_prefix(text, TOP);
    return json_pack(
        "{s:i, s:s, s:I, s:I, s:s}", "rank", !is_own, "path", is_own ? text + strlen(TOP) : text,
        "line", (json_int_t)CLAMP(json_get_int(start, "line"), 0, G_MAXINT) + 1, "column",
        (json_int_t)CLAMP(json_get_int(start, "character"), 0, G_MAXINT) + 1, "text", "");
}

static void translate(json_t *item, const Listing *listing)
{
    json_auto_t *position =
        json_pack("{s:I, s:I}", "line", (json_int_t)json_get_int(item, "line") - 1, "character",
                  (json_int_t)json_get_int(item, "column") - 1);
    const Spot spot = listing_spot(listing, position);
    g_autofree char *line = listing_quote(listing, spot.line);
    json_object_update_new(item, json_pack("{s:I, s:I, s:s}", "line", (json_int_t)spot.line,
                                           "column", (json_int_t)spot.column, "text", line));
}

/* They are cut to the limit and put in order first, so that few files are read, and each once. */
static json_t *list_places(const Language *language, const json_t *locations)
{
    json_t *all = json_array();
    if (json_is_object(locations)) /* a definition may come by itself */
        json_array_append_new(all, describe(locations));
    for (size_t i = 0; i < json_array_size(locations); i++)
        json_array_append_new(all, describe(json_array_get(locations, i)));
    json_t *findings = findings_new(all, CODE_MAX_ITEMS);

    const json_t *items = json_object_get(findings, "items");
    for (size_t i = 0; i < json_array_size(items);) {
        const char *path = json_get_text(json_array_get(items, i), "path");
        g_autofree char *absolute = g_canonicalize_filename(path, SANDBOX_FOLDER);
        g_autoptr(Listing) listing = read_listing(language, absolute);
        for (; json_has_text(json_array_get(items, i), "path", path); i++)
            if (listing)
                translate(json_array_get(items, i), listing);
    }
    return findings;
}

typedef GPtrArray *Chooser(const Language *language, const char *word, GError **error);

static json_t *locate(Desk *desk, const Paper *subject, const json_t *arguments, const char *method,
                      Chooser *choose, GError **error)
{
    g_autofree char *word = listing_last_word(json_get_text(arguments, "symbol"));
    json_auto_t *position = find_position(subject, arguments, word, error);
    if (!position)
        return NULL;
    g_autoptr(GPtrArray) paths = choose ? choose(desk->language, word, error) : g_ptr_array_new();
    unsigned n_missed = 0;
    if (!paths || !desk_show(desk, paths, &n_missed, error))
        return NULL;

    json_t *params = json_pack("{s:{s:s}, s:O, s:{s:b}}", "textDocument", "uri", subject->uri,
                               "position", position, "context", "includeDeclaration", true);
    json_auto_t *locations = lsp_ask(desk->lsp, method, params, desk->deadline, error);
    json_t *findings = locations ? list_places(desk->language, locations) : NULL;
    if (findings && n_missed > 0) {
        json_object_set_new(findings, "more", json_true());
        findings_note(findings, "%u more files hold that name, and may not have been read.%s",
                      n_missed, desk->language->keeps_index ? " Asking again reads on." : "");
    }
    if (findings && !desk->has_setup)
        findings_note(findings, "%s", desk->language->guess);
    return findings;
}

json_t *code_definition(Desk *desk, const Paper *subject, const json_t *arguments, GError **error)
{
    return locate(desk, subject, arguments, "textDocument/definition",
                  desk->language->keeps_index ? list_definers : NULL, error);
}

json_t *code_references(Desk *desk, const Paper *subject, const json_t *arguments, GError **error)
{
    return locate(desk, subject, arguments, "textDocument/references", list_mentions, error);
}
