/* secrets.c - The secrets table. No operation returns a value. */
#include "common/api/page.h"
#include "common/secret.h"
#include "common/web/url.h"
#include "services/storage/operations.h"

/* A shorter value would be found in, and scrubbed from, ordinary text. */
enum { MIN_VALUE_CHARS = 4 };

#define SECRET_COLUMNS "id, name, hosts, created_at"

#define NAME_FIELD                                                                                 \
    "name", FIELD_LINE, .max = 64, .about = "Agents write {{secret:NAME}} where the value belongs."
#define HOSTS_FIELD                                                                                \
    "hosts", FIELD_LINE,                                                                           \
        .max = 300, .list = true, .max_items = 20,                                                 \
        .about =                                                                                   \
            "Where it may be sent, such as api.github.com. To change these, give the value again."
#define VALUE_FIELD                                                                                \
    "value", FIELD_SECRET, .max = 8000, .about = "Stored encrypted, and never shown again."

static const Shape secret_shape = {
    .name = "Secret",
    .columns = "id name hosts",
    .fields = FIELDS(ID_FIELD, { NAME_FIELD }, { HOSTS_FIELD }, CREATED_FIELD),
};

static const Shape secret_input = { .fields =
                                        FIELDS({ NAME_FIELD }, { HOSTS_FIELD }, { VALUE_FIELD }) };

static bool check_name(const char *name, GError **error)
{
    if (name && name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")] != '\0')
        return fail(error, APP_ERROR_INVALID,
                    "name may hold only letters, digits, _ and -, as in GITHUB_TOKEN.");
    return true;
}

/* The hosts as they are stored: a JSON list of origins. */
static char *read_hosts(const json_t *given, GError **error)
{
    if (json_array_size(given) == 0)
        return fail_null(error, APP_ERROR_INVALID, "hosts must name at least one host.");

    json_auto_t *hosts = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        g_autoptr(GUri) url = url_parse_origin(json_string_value(json_array_get(given, i)), error);
        if (!url) {
            g_prefix_error(error, "hosts[%zu]: ", i);
            return NULL;
        }
        g_autofree char *origin = url_origin(url);
        json_array_append_new(hosts, json_string(origin));
    }
    return json_format(hosts);
}

static char *seal_value(const char *given, const char *id, GError **error)
{
    /* Pasted values bring white space with them. */
    g_autofree char *value = g_strstrip(g_strdup(given));
    if (g_utf8_strlen(value, -1) < MIN_VALUE_CHARS)
        return fail_null(error, APP_ERROR_INVALID, "value must be at least %d characters long.",
                         MIN_VALUE_CHARS);
    return secret_seal(value, id);
}

static json_t *create_secret(Request *request, GError **error)
{
    const char *name = request_text(request, "name");
    if (!check_name(name, error))
        return NULL;
    Id id = id_new();
    g_autofree char *hosts = read_hosts(json_object_get(request->input, "hosts"), error);
    g_autofree char *sealed =
        hosts ? seal_value(request_text(request, "value"), id.text, error) : NULL;
    if (!sealed)
        return NULL;

    g_autoptr(PGresult) rows = db_query(
        request->db,
        "INSERT INTO secrets (id, owner_id, name, hosts, sealed_value) VALUES ($1, $2, $3, $4, $5)"
        " RETURNING " SECRET_COLUMNS,
        DB_ARGS(id.text, request->user.text, name, hosts, sealed), error);
    return rows ? row_json(rows, 0) : NULL;
}

static json_t *list_secrets(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " SECRET_COLUMNS ", id AS _cursor FROM secrets"
                      " WHERE owner_id = $3 AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_secret(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " SECRET_COLUMNS " FROM secrets WHERE owner_id = $1 AND id = $2",
                           DB_ARGS(request->user.text, request->id.text), "secret", error);
}

static json_t *update_secret(Request *request, GError **error)
{
    const char *name = request_text(request, "name");
    json_auto_t *old = get_secret(request, error);
    if (!old || !check_name(name, error))
        return NULL;

    const json_t *given_hosts = json_object_get(request->input, "hosts");
    const json_t *old_hosts = json_object_get(old, "hosts");
    g_autofree char *hosts = read_hosts(given_hosts ? given_hosts : old_hosts, error);
    if (!hosts)
        return NULL;

    /* Otherwise whoever borrows a login could have the value sent to them. */
    const char *value = request_text(request, "value");
    g_autofree char *same_hosts = json_format(old_hosts);
    if (!value && !g_str_equal(hosts, same_hosts))
        return fail_null(error, APP_ERROR_INVALID, "To change hosts, give value again.");
    g_autofree char *sealed = value ? seal_value(value, request->id.text, error) : NULL;
    if (value && !sealed)
        return NULL;

    /* Hosts and value are written together or not at all, whatever changed since the read. */
    return db_query_record(
        request->db,
        "UPDATE secrets SET name = coalesce($3, name), hosts = coalesce($4, hosts),"
        " sealed_value = coalesce($5, sealed_value)"
        " WHERE owner_id = $1 AND id = $2 RETURNING " SECRET_COLUMNS,
        DB_ARGS(request->user.text, request->id.text, name, sealed ? hosts : NULL, sealed),
        "secret", error);
}

static json_t *delete_secret(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "DELETE FROM secrets WHERE owner_id = $1 AND id = $2 RETURNING id",
                           DB_ARGS(request->user.text, request->id.text), "secret", error);
}

const Operation secret_operations[] = {
    { "POST", "/api/secrets", "secrets create", ACCESS_MEMBER, create_secret,
      "Store a secret that your agents can use and never read", .body = &secret_input,
      .output = &secret_shape, .status = 201 },
    { "GET", "/api/secrets", "secrets list", ACCESS_VIEWER, list_secrets,
      "List your secrets (API keys and tokens) by name, with their hosts", .query = &page_query,
      .output = &secret_shape, .list = true, .tool = true },
    { "GET", "/api/secrets/{id}", "secrets get", ACCESS_VIEWER, get_secret,
      "Show a secret's name and hosts", .output = &secret_shape },
    { "PATCH", "/api/secrets/{id}", "secrets update", ACCESS_MEMBER, update_secret,
      "Change a secret", .body = &secret_input, .output = &secret_shape },
    { "DELETE", "/api/secrets/{id}", "secrets delete", ACCESS_MEMBER, delete_secret,
      .summary = "Remove a secret" },
    { 0 },
};
