#include "services/sandbox/inside/code/desk.h"

#include "common/cancel.h"
#include "common/sandbox/files.h"
#include "common/sandbox/sandbox.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_text.h"

#define ROOT_URI "file://" SANDBOX_FOLDER

enum {
    MAX_RETOLD = 50,        /* past this many edited files, a new start is quicker */
    MAX_SHOWN = 300,        /* files open at once */
    READ_AT_ONCE = 2,       /* by a server that keeps an index; each may take hundreds of MB */
    RESERVE_MS = 20 * 1000, /* of a question's time, in which no more files are shown */
};

/* The kinds of symbol are those beyond the first version's: enumerators and structs. */
static const char capabilities[] =
    "{\"textDocument\": {\"publishDiagnostics\": {\"versionSupport\": true}, \"documentSymbol\":"
    " {\"hierarchicalDocumentSymbolSupport\": true, \"symbolKind\": {\"valueSet\": [22, 23]}}}}";

static void paper_free(void *data)
{
    Paper *paper = data;
    g_free(paper->path);
    g_free(paper->uri);
    g_free(paper->hash);
    listing_free(paper->listing);
    json_decref(paper->published);
    g_free(paper);
}

static Paper *paper_read(const Language *language, const char *path, GError **error)
{
    g_autoptr(GString) content = disk_load(path, error);
    if (!content || !content_check_text(content, path, error))
        return NULL;
    if (content->len > FILES_MAX_EDITED_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE,
                         "%s is over %d MiB, the most that a language server is given.", path,
                         FILES_MAX_EDITED_MIB);

    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    Paper *paper = g_new(Paper, 1);
    *paper = (Paper){ .path = g_strdup(path),
                      .uri = g_strconcat(ROOT_URI "/", escaped, NULL),
                      .hash = disk_hash(content),
                      .listing = listing_new(language, content->str, content->len) };
    return paper;
}

Desk *desk_new(const Language *language)
{
    Desk *desk = g_new(Desk, 1);
    *desk = (Desk){ .language = language,
                    .papers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, paper_free),
                    .shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    return desk;
}

void desk_clear(Desk *desk)
{
    g_clear_pointer(&desk->lsp, lsp_free);
    g_hash_table_remove_all(desk->papers);
    g_hash_table_remove_all(desk->shown);
    desk->is_index_stale = false;
}

void desk_free(Desk *desk)
{
    desk_clear(desk);
    g_clear_pointer(&desk->survey, survey_free);
    g_hash_table_unref(desk->papers);
    g_hash_table_unref(desk->shown);
    g_free(desk);
}

static gboolean has_version(void *path G_GNUC_UNUSED, void *paper, void *version)
{
    return ((const Paper *)paper)->version == *(const int64_t *)version;
}

/* No two texts have the same version, so that alone says which is meant. */
static void hear(const json_t *notification, void *data)
{
    const Desk *desk = data;
    const json_t *params = json_object_get(notification, "params");
    int64_t version = json_get_int(params, "version");
    Paper *paper = g_hash_table_find(desk->papers, has_version, &version);
    if (paper && json_has_text(notification, "method", "textDocument/publishDiagnostics")) {
        json_decref(paper->published);
        paper->published = json_incref(json_object_get(params, "diagnostics"));
    }
}

static bool start(Desk *desk, GError **error)
{
    desk->has_setup = survey_has(desk->survey, desk->language->setup);
    desk->guesses_c =
        !desk->has_setup && survey_has(desk->survey, "*.c") && !survey_has(desk->survey, CPP_FILES);
    desk->lsp = lsp_start(desk->language->argv, hear, desk, error);
    if (!desk->lsp)
        return false;
    json_t *params =
        json_pack("{s:n, s:s, s:o, s:o}", "processId", "rootUri", ROOT_URI, "initializationOptions",
                  json_loads(desk->language->options, 0, NULL), "capabilities",
                  json_loads(capabilities, 0, NULL));
    json_auto_t *result = lsp_ask(desk->lsp, "initialize", params, desk->deadline, error);
    if (result)
        lsp_notify(desk->lsp, "initialized", json_object());
    else
        desk_clear(desk);
    return result != NULL;
}

/* clangd would read it as C++, and so take its functions for others than those of the C files. */
static void declare_c_header(Desk *desk, const Paper *paper)
{
    g_autofree char *absolute = g_build_filename(SANDBOX_FOLDER, paper->path, NULL);
    lsp_notify(desk->lsp, "workspace/didChangeConfiguration",
               json_pack("{s:{s:{s:{s:s, s:[s, s, s, s, s]}}}}", "settings",
                         "compilationDatabaseChanges", absolute, "workingDirectory", SANDBOX_FOLDER,
                         "compilationCommand", "clang", "-xc-header", GUESSED_INCLUDE_1,
                         GUESSED_INCLUDE_2, absolute));
}

/* Takes the paper, and returns the one that is now open under its path. */
static Paper *lay(Desk *desk, Paper *paper)
{
    Paper *old = g_hash_table_lookup(desk->papers, paper->path);
    if (old && g_str_equal(old->hash, paper->hash)) {
        paper_free(paper);
        return old;
    }
    if (!old && desk->guesses_c && g_str_has_suffix(paper->path, ".h"))
        declare_c_header(desk, paper);
    const json_int_t version = paper->version = ++desk->last_version;
    if (old)
        lsp_notify(desk->lsp, "textDocument/didChange",
                   json_pack("{s:{s:s, s:I}, s:[{s:s}], s:b}", "textDocument", "uri", paper->uri,
                             "version", version, "contentChanges", "text", paper->listing->text,
                             "wantDiagnostics", true));
    else
        lsp_notify(desk->lsp, "textDocument/didOpen",
                   json_pack("{s:{s:s, s:s, s:I, s:s}}", "textDocument", "uri", paper->uri,
                             "languageId", language_dialect(desk->language, paper->path), "version",
                             version, "text", paper->listing->text));
    g_hash_table_replace(desk->papers, paper->path, paper);
    return paper;
}

static Paper *open_path(Desk *desk, const char *path)
{
    Paper *paper =
        language_dialect(desk->language, path) ? paper_read(desk->language, path, NULL) : NULL;
    return paper ? lay(desk, paper) : NULL;
}

static void tell_closed(Desk *desk, const Paper *paper)
{
    lsp_notify(desk->lsp, "textDocument/didClose",
               json_pack("{s:{s:s}}", "textDocument", "uri", paper->uri));
}

static void close_others(Desk *desk, const Paper *subject)
{
    GHashTableIter papers;
    g_hash_table_iter_init(&papers, desk->papers);
    for (void *paper = NULL; g_hash_table_iter_next(&papers, NULL, &paper);) {
        if (paper == subject)
            continue;
        tell_closed(desk, paper);
        g_hash_table_iter_remove(&papers);
    }
}

/* False if the server cannot be brought up to date with these edits. One that keeps an index holds
 * on to what a file includes, so only an edit of the subject itself can be told to it. */
static bool retell(Desk *desk, const GPtrArray *edited, const char *subject)
{
    if (!edited || edited->len > MAX_RETOLD)
        return false;
    desk->is_index_stale |= desk->language->keeps_index && edited->len > 0;
    for (unsigned i = 0; i < edited->len; i++) {
        const char *path = edited->pdata[i];
        if (!g_str_equal(path, subject) && (desk->language->keeps_index || !open_path(desk, path)))
            return false;
    }
    return true;
}

Paper *desk_prepare(Desk *desk, const char *path, bool is_wide, GError **error)
{
    desk->deadline = time_after_ms(CODE_PATIENCE_MS);
    g_autoptr(Survey) survey = survey_take(desk->language);
    Paper *paper = paper_read(desk->language, path, error);
    if (!paper)
        return NULL;

    g_autoptr(GPtrArray) edited = desk->lsp ? survey_compare(desk->survey, survey) : NULL;
    if (!retell(desk, edited, path) || lsp_has_ended(desk->lsp) ||
        (is_wide && desk->is_index_stale))
        desk_clear(desk);
    g_clear_pointer(&desk->survey, survey_free);
    desk->survey = g_steal_pointer(&survey);
    if (!desk->lsp && !start(desk, error)) {
        paper_free(paper);
        return NULL;
    }
    /* In this order, or the server would drop a project that has no open file, and load it again.
     */
    paper = lay(desk, paper);
    close_others(desk, paper);
    return paper;
}

bool desk_await(Desk *desk, const Paper *paper, GError **error)
{
    while (!paper->published)
        if (!lsp_wait(desk->lsp, desk->deadline, error))
            return false;
    return true;
}

/* A file is in the index once its diagnostics are out, and stays there when it is closed. */
static bool finish_reading(Desk *desk, GQueue *reading, unsigned n_left, GError **error)
{
    while (reading->length > n_left) {
        const Paper *paper = g_queue_pop_head(reading);
        if (!desk_await(desk, paper, error))
            return false;
        g_hash_table_add(desk->shown, g_strdup(paper->path));
        tell_closed(desk, paper);
        g_hash_table_remove(desk->papers, paper->path);
    }
    return true;
}

bool desk_show(Desk *desk, const GPtrArray *paths, unsigned *n_missed, GError **error)
{
    g_auto(GQueue) reading = G_QUEUE_INIT;
    for (unsigned i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_hash_table_contains(desk->shown, path) || g_hash_table_contains(desk->papers, path))
            continue;
        bool has_room = time_left_ms(desk->deadline) > RESERVE_MS &&
                        g_hash_table_size(desk->papers) < MAX_SHOWN;
        Paper *paper = has_room ? open_path(desk, path) : NULL;
        *n_missed += !paper;
        if (paper && desk->language->keeps_index)
            g_queue_push_tail(&reading, paper);
        if (!finish_reading(desk, &reading, READ_AT_ONCE - 1, error))
            return false;
    }
    return finish_reading(desk, &reading, 0, error);
}
