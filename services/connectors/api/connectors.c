/* connectors.c - The connectors table, as its owner sets it. */
#include "services/connectors/api/connectors.h"

#include "common/api/page.h"
#include "common/api/validate.h"
#include "common/endpoint.h"
#include "common/secret.h"
#include "common/text.h"
#include "services/connectors/api/operations.h"
#include "services/connectors/platform.h"
#include "services/connectors/station.h"

/* Those that `users me` manages. Outbound webhooks are rows too, with operations of their own. */
#define FROM_MANAGED                                                                               \
    " FROM connectors k JOIN users me ON may_manage(k, me.id) AND k.kind <> 'webhook'"

#define SELECT_CONNECTORS                                                                                       \
    "SELECT k.id, k.owner_id, k.kind, k.name, k.agent_id, k.api_base, k.transport, k.enabled,"                  \
    " connector_room(k) AS room_id,"                                                                            \
    " to_json(k.allow_senders) AS allow_senders, '" HOOK_PATH "' || k.id AS webhook_path,"                      \
    " k.identity->>'name' AS bot_name, k.identity->>'url' AS bot_url, trouble AS problem,"                      \
    " CASE WHEN NOT k.enabled THEN 'disabled' WHEN k.sealed_credentials IS NULL THEN 'incomplete'"              \
    "  WHEN trouble IS NOT NULL THEN 'problem'"                                                                 \
    "  WHEN k.lease IS NOT NULL AND k.deadline > now() AND k.contact_at IS NOT NULL THEN 'ok'"                  \
    "  ELSE 'starting' END AS status, k.contact_at, outbox.pending, k.created_at, k.id AS _cursor" FROM_MANAGED \
    ", LATERAL (SELECT count(*) AS pending, max(error) AS error"                                                \
    "  FROM (SELECT connector_id, error FROM deliveries WHERE status = 'pending' OFFSET 0) d"                   \
    "  WHERE connector_id = k.id) outbox, coalesce(k.problem, outbox.error,"                                    \
    "  CASE WHEN NOT connector_lends(k.id, k.agent_id) AND connector_room(k) IS NULL"                           \
    "  THEN 'Its agent or room was deleted or is no longer shared. Give it another.'"                           \
    "  WHEN k.enabled AND k.sealed_credentials IS NOT NULL AND NOT (" SQL_RUNNABLE ")"                          \
    "  THEN 'Its owner may no longer use agents. An admin who saves it takes it over.' END) trouble"

#define KIND_FIELD "kind", FIELD_TEXT, .max = 40, .about = "slack, discord or telegram."
#define NAME_FIELD "name", FIELD_LINE, .max = 100, .about = "What to call it."
#define AGENT_FIELD "agent_id", FIELD_ID, .about = "The agent that answers."
#define ROOM_FIELD                                                                                 \
    "room_id", FIELD_ID, .nullable = true, .about = "A room of its owner's to post in, instead."
#define API_BASE_FIELD                                                                             \
    "api_base", FIELD_TEXT, .max = 2000,                                                           \
                            .about = "An address in place of the platform's own (admins)."
#define SETTING_FIELDS                                                                             \
    { "allow_senders",                                                                             \
      FIELD_LINE,                                                                                  \
      .list = true,                                                                                \
      .max = 300,                                                                                  \
      .max_items = 5000,                                                                           \
      .fallback = "[]",                                                                            \
      .about = "The platform's ids of people to let in as guests; * for anyone." },                \
        { "transport", FIELD_TEXT, .choices = "auto webhook connection", .fallback = "\"auto\"",   \
          .about = "Whether the platform calls Covey, or Covey connects to it." },                 \
    {                                                                                              \
        "enabled", FIELD_BOOLEAN, .fallback = "true", .about = "Whether it runs."                  \
    }
#define CHANGEABLE_FIELDS                                                                                                   \
    { AGENT_FIELD, .optional = true }, { ROOM_FIELD, .optional = true },                                                    \
        { NAME_FIELD, .optional = true },                                                                                   \
        { "credentials",                                                                                                    \
          FIELD_SECRET,                                                                                                     \
          .map = true,                                                                                                      \
          .max = 4000,                                                                                                      \
          .optional = true,                                                                                                 \
          .about =                                                                                                          \
              "Stored encrypted; /api/platforms names each kind's. A change replaces those given, and \"\" removes one." }, \
        SETTING_FIELDS

static const Shape connector_shape = {
    .name = "Connector",
    .columns = "id name kind status pending problem",
    .whole = true,
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD, { KIND_FIELD }, { NAME_FIELD }, { AGENT_FIELD, .nullable = true },
        { ROOM_FIELD }, { API_BASE_FIELD, .nullable = true }, SETTING_FIELDS,
        { "webhook_path", FIELD_TEXT,
          .about = "Follows Covey's address, for the platform to call." },
        { "bot_name", FIELD_TEXT, .nullable = true, .about = "Its name on the platform." },
        { "bot_url", FIELD_TEXT, .nullable = true, .about = "Opens a chat with it." },
        { "status", FIELD_TEXT, .choices = "incomplete starting ok problem disabled",
          .about = "How it stands." },
        { "problem", FIELD_TEXT, .nullable = true, .about = "What is wrong, and what to do." },
        { "contact_at", FIELD_TIME, .nullable = true, .about = "When its connection last worked." },
        { "pending", FIELD_INTEGER, .about = "Deliveries that have yet to go out." },
        CREATED_FIELD),
};

Bot *connectors_load_managed(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db, "SELECT " BOT_COLUMNS FROM_MANAGED " WHERE me.id = $1 AND k.id = $2",
        DB_ARGS(request->user.text, request->id.text), "connector", error);
    return rows ? bot_from_row(rows, error) : NULL;
}

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_CONNECTORS " WHERE me.id = $1 AND k.id = $2",
                           DB_ARGS(request->user.text, id), "connector", error);
}

/* Pasted tokens come with white space, and go into headers and addresses. */
static bool set_credential(json_t *credentials, const char *name, const char *given, GError **error)
{
    if (text_is_blank(given)) {
        json_object_del(credentials, name);
        return true;
    }
    g_autofree char *value = g_strstrip(g_strdup(given));
    if (value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._:=+-")])
        return fail(error, APP_ERROR_INVALID,
                    "one holds a space or a character that no token has. Copy it again.");
    json_object_set_new(credentials, name, json_string(value));
    return true;
}

/* Sets sealed, to be freed, if any were given. */
static bool seal_credentials(const Request *request, const Platform *platform, const json_t *old,
                             const char *id, char **sealed, GError **error)
{
    json_t *given = json_object_get(request->input, "credentials");
    if (!given)
        return true;

    json_auto_t *schema = shape_schema(platform->credentials, NULL);
    json_auto_t *credentials = old ? json_deep_copy(old) : json_object();
    bool is_valid = true;
    for (void *at = json_object_iter(given); at && is_valid; at = json_object_iter_next(given, at))
        is_valid = set_credential(credentials, json_object_iter_key(at),
                                  json_string_value(json_object_iter_value(at)), error);
    if (!is_valid || !validate(schema, credentials, error)) {
        g_prefix_error(error, "credentials: ");
        return false;
    }
    *sealed = secret_seal_json(credentials, id);
    return true;
}

static bool check_agent(Request *request, const char *owner_id, GError **error)
{
    const char *agent_id = request_text(request, "agent_id");
    if (!agent_id)
        return true;
    g_autoptr(PGresult) rows =
        db_query_one(request->db,
                     "SELECT may(a, $3, 'participate') AS is_lent FROM agents a"
                     " WHERE id = $2 AND may(a, $1, 'participate') FOR KEY SHARE",
                     DB_ARGS(request->user.text, agent_id, owner_id), "agent", error);
    if (rows && !row_bool(rows, 0, "is_lent"))
        return fail(error, APP_ERROR_CONFLICT,
                    "Share that agent with the connector's owner first.");
    return rows != NULL;
}

/* Its senders get to use the room's agents, which is for nobody but the room's owner to grant. */
static bool set_room(Request *request, const char *id, GError **error)
{
    const char *room_id = request_text(request, "room_id");
    if (!json_object_get(request->input, "room_id"))
        return true;
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "UPDATE connectors k SET room_id = $3 WHERE id = $2 AND ($3::uuid IS NULL OR owner_id = $1"
        " AND EXISTS (SELECT FROM rooms WHERE id = $3 AND owner_id = $1)) RETURNING id",
        DB_ARGS(request->user.text, id, room_id), "room. It and the connector must both be yours",
        error);
    return rows != NULL;
}

static bool read_api_base(const Request *request, char **api_base, GError **error)
{
    const char *given = request_text(request, "api_base");
    if (!given)
        return true;
    if (request->access < ACCESS_ADMIN)
        return fail(error, APP_ERROR_FORBIDDEN, "Only an admin may set api_base.");
    *api_base = endpoint_clean_url(given, NULL);
    return *api_base || fail(error, APP_ERROR_INVALID,
                             "api_base must be an http or https address, with no query.");
}

static char *format_senders(const Request *request)
{
    const json_t *senders = json_object_get(request->input, "allow_senders");
    return senders ? json_format(senders) : NULL;
}

static const Platform *given_platform(const Request *request, GError **error)
{
    const Platform *platform = platform_find(request_text(request, "kind"), error);
    if (platform && !platform->guide)
        return fail_null(error, APP_ERROR_INVALID, "kind must be one that /api/platforms lists.");
    return platform;
}

static json_t *create_connector(Request *request, GError **error)
{
    if (!request_text(request, "agent_id") && !request_text(request, "room_id"))
        return fail_null(error, APP_ERROR_INVALID, "Give agent_id or room_id.");

    Id id = id_new();
    g_autofree char *sealed = NULL;
    g_autofree char *api_base = NULL;
    const Platform *platform = given_platform(request, error);
    if (!platform || !read_api_base(request, &api_base, error) ||
        !seal_credentials(request, platform, NULL, id.text, &sealed, error) ||
        !check_agent(request, request->user.text, error))
        return NULL;

    g_autofree char *senders = format_senders(request);
    db_defer(
        request->db,
        "INSERT INTO connectors (id, owner_id, kind, name, agent_id, sealed_credentials, api_base,"
        " transport, enabled, allow_senders) VALUES ($1, $2, $3, btrim($4), $5, $6, $7, $8, $9,"
        " array(SELECT DISTINCT btrim(json_array_elements_text($10)) ORDER BY 1))" RETURNING_CONNECTOR,
        DB_ARGS(id.text, request->user.text, platform->kind,
                request_text(request, "name") ?: platform->label, request_text(request, "agent_id"),
                sealed, api_base, request_text(request, "transport"),
                DB_BOOL(json_get_bool(request->input, "enabled")), senders),
        station_restart);
    return set_room(request, id.text, error) ? fetch(request, id.text, error) : NULL;
}

static json_t *list_connectors(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_CONNECTORS " WHERE me.id = $3 AND k.id > " SQL_AFTER_CURSOR
                                        " ORDER BY k.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_connector(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

/* A team's bot must outlive the admin who happened to set it up. */
static Bot *lock_to_change(Request *request, GError **error)
{
    db_defer(request->db,
             "UPDATE connectors k SET owner_id = CASE WHEN deserted THEN $1 ELSE owner_id END,"
             " revision = revision + deserted::integer"
             " FROM (SELECT id AS user_id, deactivated_at IS NOT NULL AS deserted FROM users) u"
             " WHERE k.id = $2 AND u.user_id = k.owner_id AND may_manage(k, $1)",
             DB_ARGS(request->user.text, request->id.text), NULL);
    return connectors_load_managed(request, error);
}

/* Its name, agent, room and guests are read afresh for each message, and need no new start. */
static json_t *update_connector(Request *request, GError **error)
{
    const char *id = request->id.text;
    g_autofree char *sealed = NULL;
    g_autoptr(Bot) bot = lock_to_change(request, error);
    if (!bot || !check_agent(request, bot->owner.text, error) || !set_room(request, id, error) ||
        !seal_credentials(request, bot->platform, bot->credentials, id, &sealed, error))
        return NULL;

    g_autofree char *senders = format_senders(request);
    db_defer(
        request->db,
        "UPDATE connectors SET name = coalesce(btrim($2), name), agent_id = coalesce($3, agent_id),"
        " allow_senders = CASE WHEN $4::json IS NULL THEN allow_senders"
        "  ELSE array(SELECT DISTINCT btrim(json_array_elements_text($4)) ORDER BY 1) END WHERE id = $1",
        DB_ARGS(id, request_text(request, "name"), request_text(request, "agent_id"), senders),
        NULL);
    db_defer(
        request->db,
        "UPDATE connectors SET sealed_credentials = coalesce($2, sealed_credentials),"
        " transport = coalesce($3, transport), enabled = coalesce($4, enabled),"
        " identity = CASE WHEN $2 IS NULL THEN identity END, cursor = CASE WHEN $2 IS NULL THEN cursor END,"
        " revision = revision + 1, problem = NULL, contact_at = NULL, forged_at = NULL"
        " WHERE id = $1 AND ($2::text IS NOT NULL OR $3 <> transport OR $4 <> enabled)" RETURNING_CONNECTOR,
        DB_ARGS(id, sealed, request_text(request, "transport"), request_flag(request, "enabled")),
        station_restart);
    return get_connector(request, error);
}

static json_t *delete_connector(Request *request, GError **error)
{
    g_autoptr(Bot) bot = connectors_load_managed(request, error);
    if (!bot)
        return NULL;
    db_defer(request->db, "DELETE FROM connectors WHERE id = $1" RETURNING_CONNECTOR,
             DB_ARGS(request->id.text), station_restart);
    return json_null();
}

const Operation connector_operations[] = {
    { "POST", "/api/connectors", "connectors create", ACCESS_MEMBER, create_connector,
      "Put an agent or a room on Slack, Discord or Telegram",
      .body = SHAPE({ KIND_FIELD }, CHANGEABLE_FIELDS, { API_BASE_FIELD, .optional = true }),
      .output = &connector_shape, .status = 201, .transaction = true },
    { "GET", "/api/connectors", "connectors list", ACCESS_VIEWER, list_connectors,
      "List the connectors that you manage, with their health", .query = &page_query,
      .output = &connector_shape, .list = true },
    { "GET", "/api/connectors/{id}", "connectors get", ACCESS_VIEWER, get_connector,
      "Show a connector", .output = &connector_shape },
    { "PATCH", "/api/connectors/{id}", "connectors update", ACCESS_MEMBER, update_connector,
      "Change a connector", .body = SHAPE(CHANGEABLE_FIELDS), .output = &connector_shape,
      .transaction = true },
    { "DELETE", "/api/connectors/{id}", "connectors delete", ACCESS_MEMBER, delete_connector,
      "Remove a connector, with its guests and what it has yet to deliver", .transaction = true },
    { 0 },
};
