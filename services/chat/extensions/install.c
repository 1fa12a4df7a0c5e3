/* install.c - Reviewing a package, and then installing it or upgrading to it.
 *
 * Its program is tried before anything is stored, so one that does not start changes nothing.
 */
#include "services/chat/extensions/fields.h"
#include "services/chat/extensions/installed.h"
#include "services/chat/extensions/manifest.h"
#include "services/chat/extensions/package.h"
#include "services/chat/extensions/records.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/client.h"
#include "services/chat/mcp/seat.h"
#include "services/chat/operations.h"

enum { MAX_EXTENSIONS = 20 };

typedef struct Installing Installing;

struct Installing {
    Request *request;
    Id id;
    /* Returns what there is to build on, if the package may take its place. It is asked again in
     * the transaction, since the trial takes a while. */
    Installed *(*begin)(const Installing *installing, GError **error);
    json_t *manifest;
    json_t *tools;
};

static json_t *review_package(Request *request, GError **error)
{
    BundleDigest digest;
    json_auto_t *manifest = package_take(request, &digest, error);
    return manifest ? json_pack("{s:s, s:o, s:O}", "digest", digest.text, "asks",
                                manifest_asks(manifest), "manifest", manifest)
                    : NULL;
}

static Installed *begin_new(const Installing *installing, GError **error)
{
    const Request *request = installing->request;
    const char *scope = request_text(request, "scope");
    const char *name = json_get_text(installing->manifest, "name");
    if (g_str_equal(scope, "team") && request->access < ACCESS_ADMIN)
        return fail_null(error, APP_ERROR_FORBIDDEN, "Only an admin may install one for the team.");
    g_autoptr(PGresult) others =
        db_query(request->db,
                 "SELECT count(*) AS count, bool_or(name = $3) AS has_namesake FROM mcp_servers"
                 " WHERE is_extension AND scope = $2 AND (scope = 'team' OR owner_id = $1)",
                 DB_ARGS(request->user.text, scope, name), error);
    if (!others)
        return NULL;
    if (row_bool(others, 0, "has_namesake"))
        return fail_null(error, APP_ERROR_CONFLICT, "%s is installed already. Upgrade it.", name);
    if (row_int(others, 0, "count") >= MAX_EXTENSIONS)
        return fail_null(error, APP_ERROR_TOO_MANY, "There may be %d extensions. Remove one first.",
                         MAX_EXTENSIONS);

    Installed *installed = g_new0(Installed, 1);
    installed->server = json_pack("{s:s, s:s, s:s, s:s, s:b, s:b}", "id", installing->id.text,
                                  "owner_id", request->user.text, "scope", scope, "name", name,
                                  "enabled", true, "is_extension", true);
    return installed;
}

static Installed *begin_upgrade(const Installing *installing, GError **error)
{
    const Request *request = installing->request;
    g_autoptr(Installed) installed = installed_find(request, INSTALLED_TO_CHANGE, error);
    if (!installed)
        return NULL;
    const char *name = json_get_text(installed->server, "name");
    if (!json_has_text(installing->manifest, "name", name))
        return fail_null(error, APP_ERROR_INVALID, "That package is %s, not %s.",
                         json_get_text(installing->manifest, "name"), name);

    json_auto_t *more = manifest_new_asks(installing->manifest, installed->manifest);
    if (json_array_size(more) > 0 && !json_get_bool(request->input, "allow_more")) {
        g_autofree char *list = json_format(more);
        return fail_null(error, APP_ERROR_CONFLICT,
                         "This version asks for more: %s. To agree, add allow_more.", list);
    }
    if (installed->has_failed)
        json_object_set_new(installed->server, "enabled", json_true());
    return g_steal_pointer(&installed);
}

/* The extension as it is to be. */
static Installed *plan(const Installing *installing, GError **error)
{
    g_autoptr(Installed) installed = installing->begin(installing, error);
    if (!installed)
        return NULL;
    const json_t *input = installing->request->input;
    json_decref(installed->manifest);
    installed->manifest = json_incref(installing->manifest);
    json_object_set(installed->server, "bundle", json_object_get(input, "digest"));
    static const char *const copied[] = { "description", "command", "network" };
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_object_set(installed->server, copied[i],
                        json_object_get(installed->manifest, copied[i]));
    return fields_apply(installed->server, installed->manifest, json_object_get(input, "fields"),
                        error)
               ? g_steal_pointer(&installed)
               : NULL;
}

static json_t *try_program(const Installing *installing, GError **error)
{
    const Request *request = installing->request;
    g_autoptr(Installed) planned = plan(installing, error);
    g_autoptr(Seat) seat = planned ? seat_take(request->user.text, error) : NULL;
    if (!seat)
        return NULL;
    json_auto_t *tools = mcp_try(request->db, planned->server, request->user.text, NULL, error);
    if (!tools) {
        g_prefix_error(error, "It did not start, so nothing was changed. ");
        return NULL;
    }

    const json_t *hooks = json_object_get(planned->manifest, "hooks");
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        g_autofree char *tool =
            g_strconcat(MCP_HOOK_PREFIX, json_string_value(json_array_get(hooks, i)), NULL);
        if (!json_list_find(tools, "name", tool))
            return fail_null(error, APP_ERROR_INVALID,
                             "It declares a hook, but lists no tool %s. Nothing was changed.",
                             tool);
    }
    return g_steal_pointer(&tools);
}

static bool store(Db *db, void *data, GError **error)
{
    const Installing *installing = data;
    g_autoptr(Installed) planned = plan(installing, error);
    return planned && installed_save(db, planned, installing->tools, error);
}

static json_t *install(Installing installing, GError **error)
{
    Request *request = installing.request;
    json_auto_t *manifest = package_manifest(request->db, request_text(request, "digest"), error);
    installing.manifest = manifest;
    json_auto_t *tools = manifest ? try_program(&installing, error) : NULL;
    installing.tools = tools;
    return tools && db_transact(request->db, store, &installing, error)
               ? extension_record(request, installing.id.text, error)
               : NULL;
}

static json_t *create_extension(Request *request, GError **error)
{
    return install((Installing){ request, id_new(), .begin = begin_new }, error);
}

static json_t *upgrade_extension(Request *request, GError **error)
{
    return install((Installing){ request, request->id, .begin = begin_upgrade }, error);
}

static const Shape review_shape = {
    .name = "ExtensionReview",
    .fields = FIELDS(
        { DIGEST_FIELD }, { ASKS_FIELD },
        { "manifest", FIELD_RECORD, .shape = &manifest_shape, .about = "Its extension.json." }),
};

const Operation extension_install_operations[] = {
    { "POST", "/api/extensions/review", "extensions review", ACCESS_MEMBER, review_package,
      "Upload a package, and see what it asks for and its digest", .upload = true,
      .output = &review_shape },
    { "POST", "/api/extensions", "extensions create", ACCESS_MEMBER, create_extension,
      "Install a reviewed package, allowing what it asks for",
      .body = SHAPE({ DIGEST_FIELD }, { SCOPE_FIELD, .fallback = "\"private\"" }, { VALUES_FIELD }),
      .output = &extension_shape, .status = 201 },
    { "POST", "/api/extensions/{id}/upgrade", "extensions upgrade", ACCESS_MEMBER,
      upgrade_extension, "Replace an extension's files with a reviewed package's",
      .body = SHAPE({ DIGEST_FIELD }, { VALUES_FIELD },
                    { "allow_more", FIELD_BOOLEAN, .fallback = "false",
                      .about = "Allow what it asks for beyond the installed version." }),
      .output = &extension_shape },
    { 0 },
};
