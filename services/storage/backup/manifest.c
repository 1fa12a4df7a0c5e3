#include "services/storage/backup/manifest.h"

#include "common/migrate.h"
#include "common/secret.h"
#include "services/storage/backup/afar.h"
#include "services/storage/backup/tables.h"
#include "services/storage/backup/tree.h"

static bool is_complete(const json_t *manifest)
{
    const json_t *database = json_object_get(manifest, "database");
    const char *key = json_get_text(manifest, "master_key");
    g_autofree char *check = key ? secret_key_check(key) : NULL;
    return json_get_int(manifest, "format") == MANIFEST_FORMAT &&
           json_get_int(manifest, "migration") > 0 && json_get_text(manifest, "covey") &&
           json_get_text(manifest, "created_at") && (check || !key) &&
           json_object_size(json_object_get(database, "tables")) > 0 &&
           json_is_object(json_object_get(database, "sequences"));
}

json_t *manifest_read(Unpacker *unpacker, GError **error)
{
    json_auto_t *manifest =
        unpacker_next(unpacker, error) ? unpacker_take_json(unpacker, MANIFEST_NAME, error) : NULL;
    if (!manifest)
        return NULL;
    if (json_get_int(manifest, "format") > MANIFEST_FORMAT ||
        json_get_int(manifest, "migration") > (int64_t)migrate_latest())
        return fail_null(error, APP_ERROR_INVALID,
                         "The archive was made by a newer Covey. Upgrade this one first.");
    if (!is_complete(manifest))
        return fail_null(error, APP_ERROR_MALFORMED, DAMAGED ": its manifest is incomplete.");
    return g_steal_pointer(&manifest);
}

json_t *manifest_read_summary(Unpacker *unpacker, GError **error)
{
    if (!unpacker_skip(unpacker, TABLES_PREFIX, error) ||
        !unpacker_skip(unpacker, TREE_PREFIX, error) ||
        !unpacker_skip(unpacker, AFAR_PREFIX, error))
        return NULL;
    json_auto_t *summary = unpacker_take_json(unpacker, SUMMARY_NAME, error);
    if (summary && unpacker_entry(unpacker, ""))
        return fail_null(error, APP_ERROR_MALFORMED, DAMAGED ": it goes on after its summary.");
    return g_steal_pointer(&summary);
}

char *manifest_count_rows(const json_t *rows)
{
    static const char *const kinds[][3] = {
        { "users", "person", "people" },       { "agents", "agent", "agents" },
        { "projects", "project", "projects" }, { "chats", "chat", "chats" },
        { "messages", "message", "messages" },
    };
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        int64_t count = json_get_int(rows, kinds[i][0]);
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT " %s", i > 0 ? ", " : "", count,
                               kinds[i][count == 1 ? 1 : 2]);
    }
    return g_string_free(text, false);
}

void manifest_tell(const json_t *summary)
{
    g_autofree char *rows = manifest_count_rows(json_object_get(summary, "rows"));
    g_autofree char *size = g_format_size((guint64)json_get_int(summary, "bytes"));
    int64_t files = json_get_int(summary, "files");
    int64_t unsettled = json_get_int(summary, "unsettled");
    int64_t left_out = json_get_int(summary, "left_out");

    g_message("The backup holds %s and %" G_GINT64_FORMAT " file%s (%s).", rows, files,
              files == 1 ? "" : "s", size);
    if (unsettled)
        g_message("Files that were being written all the while, and may be torn: %" G_GINT64_FORMAT
                  ".",
                  unsettled);
    if (left_out)
        g_message(
            "Files and folders left out, being unreadable, %d levels deep or among too many hard links: %" G_GINT64_FORMAT
            ".",
            TREE_MAX_LEVELS, left_out);
}

bool manifest_check_whole(const json_t *summary, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *backend = NULL;
    json_t *cause = NULL;
    json_object_foreach (json_object_get(summary, "missing"), backend, cause)
        g_string_append_printf(text, "%sThe archive LACKS files of the backend %s. %s",
                               text->len > 0 ? "\n" : "", backend, json_string_value(cause) ?: "");
    return text->len == 0 || fail(error, APP_ERROR_UNAVAILABLE, "%s", text->str);
}

void manifest_tell_missing(const json_t *summary)
{
    g_autoptr(GError) gap = NULL;
    if (!manifest_check_whole(summary, &gap))
        g_message("%s", gap->message);
}
