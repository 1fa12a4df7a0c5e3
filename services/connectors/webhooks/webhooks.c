/* webhooks.c - The webhooks table, as its owner sets it. */
#include "common/api/page.h"
#include "common/api/reference.h"
#include "common/secret.h"
#include "common/text.h"
#include "common/workflow/start.h"
#include "services/connectors/webhooks/operations.h"
#include "services/connectors/webhooks/payload.h"

#define SELECT_WEBHOOKS                                                                                \
    "SELECT id, owner_id, name, scheme, agent_id, project_id, prompt, to_json(events) AS events,"      \
    " workflow_id, trusted, enabled, '/api/webhooks/' || id || '/receive' AS webhook_path, forged_at," \
    " problem_of(w) AS problem,"                                                                       \
    " (SELECT created_at FROM webhook_receipts WHERE webhook_id = w.id ORDER BY id DESC LIMIT 1)"      \
    "  AS received_at, created_at, id AS _cursor FROM webhooks w"

#define SCHEME_FIELD                                                                               \
    "scheme", FIELD_TEXT, .choices = "github standard", .about = "How its requests are signed."
#define AGENT_FIELD "agent_id", FIELD_ID, .about = "The agent that runs."
#define WORKFLOW_FIELD                                                                             \
    "workflow_id", FIELD_ID,                                                                       \
        .nullable = true,                                                                          \
        .about =                                                                                   \
            "A workflow to run instead, on the payload. The agent is then for its steps that name none."
#define PROJECT_FIELD                                                                              \
    "project_id", FIELD_ID, .nullable = true, .about = "The folder that its runs work in."
#define SETTING_FIELDS                                                                                      \
    { "name", FIELD_LINE, .max = 100, .about = "What to call it." },                                        \
        { "prompt", FIELD_TEXT, .max = 20000, .fallback = "\"\"",                                           \
          .about = "What the agent is to do with each payload." },                                          \
        { "events",                                                                                         \
          FIELD_LINE,                                                                                       \
          .list = true,                                                                                     \
          .max = MAX_EVENT_CHARS,                                                                           \
          .max_items = 100,                                                                                 \
          .fallback = "[]",                                                                                 \
          .about = "Only these start a run, such as push or issues.opened; by default, all." },             \
        { "trusted", FIELD_BOOLEAN, .fallback = "false",                                                    \
          .about =                                                                                          \
              "Give its runs your secrets and your own folder. Whoever writes a payload may steer them." }, \
    {                                                                                                       \
        "enabled", FIELD_BOOLEAN, .fallback = "true", .about = "Whether it starts runs."                    \
    }
#define CHANGEABLE_FIELDS                                                                          \
    { AGENT_FIELD, .optional = true }, { WORKFLOW_FIELD, .optional = true },                       \
        { PROJECT_FIELD, .optional = true }, SETTING_FIELDS
#define RECORD_FIELDS                                                                              \
    ID_FIELD, OWNER_FIELD, { SCHEME_FIELD }, { AGENT_FIELD, .nullable = true },                    \
        { WORKFLOW_FIELD }, { PROJECT_FIELD }, SETTING_FIELDS,                                     \
        { "webhook_path", FIELD_TEXT,                                                              \
          .about = "Follows Covey's address, for the sender to call." },                           \
        { "problem", FIELD_TEXT, .nullable = true, .about = "What is wrong, and what to do." },    \
        { "received_at", FIELD_TIME, .nullable = true,                                             \
          .about = "When a genuine request last came." },                                          \
        { "forged_at", FIELD_TIME, .nullable = true,                                               \
          .about = "When one last came with a wrong signature or time, to the minute." },          \
        CREATED_FIELD

static const Shape webhook_shape = {
    .name = "Webhook",
    .columns = "id name scheme enabled received_at problem",
    .whole = true,
    .fields = FIELDS(RECORD_FIELDS),
};

static const Shape with_secret_shape = SHAPE_WITH_SECRET("Webhook", RECORD_FIELDS);

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_WEBHOOKS " WHERE owner_id = $1 AND id = $2",
                           DB_ARGS(request->user.text, id), "webhook", error);
}

/* The record as it is now stored, unless it has nothing to run. */
static json_t *fetch_checked(Request *request, const char *id, GError **error)
{
    json_auto_t *webhook = fetch(request, id, error);
    const char *workflow_id = request_text(request, "workflow_id");
    if (!webhook || (workflow_id && !workflow_check(request->db, workflow_id, request->user.text,
                                                    json_get_text(webhook, "agent_id"), error)))
        return NULL;
    if (!json_get_text(webhook, "workflow_id") && text_is_blank(json_get_text(webhook, "prompt")))
        return fail_null(error, APP_ERROR_INVALID, "prompt must say what the agent is to do.");
    return json_incref(webhook);
}

static bool check_input(Request *request, GError **error)
{
    const json_t *events = json_object_get(request->input, "events");
    for (size_t i = 0; i < json_array_size(events); i++)
        if (!payload_is_event(json_string_value(json_array_get(events, i))))
            return fail(
                error, APP_ERROR_INVALID,
                "Each of events must be one name, with no space, comma or *. A name such as issues also covers issues.opened.");

    return reference_check(
               request, request_text(request, "project_id"),
               "SELECT FROM projects p WHERE id = $2 AND may(p, $1, 'view') FOR KEY SHARE",
               "project", error) &&
           reference_check(
               request, request_text(request, "agent_id"),
               "SELECT FROM agents a WHERE id = $2 AND may(a, $1, 'participate') FOR KEY SHARE",
               "agent", error);
}

static json_t *create_webhook(Request *request, GError **error)
{
    if (!request_text(request, "agent_id") && !request_text(request, "workflow_id"))
        return fail_null(error, APP_ERROR_INVALID,
                         "agent_id is required, unless there is a workflow_id.");

    const char *scheme = request_text(request, "scheme");
    json_auto_t *secrets = secrets_from_request(request, scheme_named(scheme), NULL, error);
    if (!secrets || !check_input(request, error))
        return NULL;

    const Id id = id_new();
    g_autofree char *sealed = secret_seal_json(secrets, id.text);
    g_autofree char *events = events_from_request(request);
    db_defer(
        request->db,
        "INSERT INTO webhooks (id, owner_id, name, scheme, agent_id, project_id, prompt, trusted,"
        " enabled, sealed_secrets, events, workflow_id) VALUES ($1, $2, btrim($3), $4, $5, $6, $7, $8, $9, $10,"
        " array(SELECT json_array_elements_text($11)), $12)",
        DB_ARGS(id.text, request->user.text, request_text(request, "name"), scheme,
                request_text(request, "agent_id"), request_text(request, "project_id"),
                request_text(request, "prompt"), request_flag(request, "trusted"),
                request_flag(request, "enabled"), sealed, events,
                request_text(request, "workflow_id")),
        NULL);
    return secrets_show(fetch_checked(request, id.text, error), secrets);
}

static json_t *list_webhooks(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_WEBHOOKS " WHERE owner_id = $3 AND id > " SQL_AFTER_CURSOR
                                      " ORDER BY id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_webhook(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static json_t *update_webhook(Request *request, GError **error)
{
    if (!check_input(request, error))
        return NULL;

    g_autofree char *events = events_from_request(request);
    db_defer(
        request->db,
        "UPDATE webhooks SET name = coalesce(btrim($3), name), agent_id = coalesce($4, agent_id),"
        " project_id = CASE WHEN $5 THEN $6 ELSE project_id END, prompt = coalesce($7, prompt),"
        " trusted = coalesce($8, trusted), enabled = coalesce($9, enabled),"
        " workflow_id = CASE WHEN $11 THEN $12 ELSE workflow_id END,"
        " events = CASE WHEN $10::json IS NULL THEN events"
        "  ELSE array(SELECT json_array_elements_text($10)) END WHERE owner_id = $1 AND id = $2",
        DB_ARGS(request->user.text, request->id.text, request_text(request, "name"),
                request_text(request, "agent_id"),
                DB_BOOL(json_object_get(request->input, "project_id")),
                request_text(request, "project_id"), request_text(request, "prompt"),
                request_flag(request, "trusted"), request_flag(request, "enabled"), events,
                DB_BOOL(json_object_get(request->input, "workflow_id")),
                request_text(request, "workflow_id")),
        NULL);
    return fetch_checked(request, request->id.text, error);
}

static json_t *rotate_secret(Request *request, GError **error)
{
    const char *id = request->id.text;
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT scheme, sealed_secrets FROM webhooks WHERE owner_id = $1 AND id = $2 FOR NO KEY UPDATE",
        DB_ARGS(request->user.text, id), "webhook", error);
    if (!rows)
        return NULL;
    json_auto_t *secrets = secrets_from_request(request, scheme_named(row_text(rows, 0, "scheme")),
                                                row_text(rows, 0, "sealed_secrets"), error);
    if (!secrets)
        return NULL;

    g_autofree char *sealed = secret_seal_json(secrets, id);
    db_defer(request->db, "UPDATE webhooks SET sealed_secrets = $2, forged_at = NULL WHERE id = $1",
             DB_ARGS(id, sealed), NULL);
    return secrets_show(get_webhook(request, error), secrets);
}

static json_t *delete_webhook(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db, "DELETE FROM webhooks WHERE owner_id = $1 AND id = $2 RETURNING id",
        DB_ARGS(request->user.text, request->id.text), "webhook", error);
    return rows ? json_null() : NULL;
}

const Operation webhook_operations[] = {
    { "POST", "/api/webhooks", "webhooks create", ACCESS_MEMBER, create_webhook,
      "Make an address at which a signed request starts a run",
      .body = SHAPE({ SCHEME_FIELD }, CHANGEABLE_FIELDS, GIVEN_SECRET_FIELD),
      .output = &with_secret_shape, .status = 201, .transaction = true },
    { "GET", "/api/webhooks", "webhooks list", ACCESS_VIEWER, list_webhooks,
      "List your inbound webhooks", .query = &page_query, .output = &webhook_shape, .list = true },
    { "GET", "/api/webhooks/{id}", "webhooks get", ACCESS_VIEWER, get_webhook, "Show a webhook",
      .output = &webhook_shape },
    { "PATCH", "/api/webhooks/{id}", "webhooks update", ACCESS_MEMBER, update_webhook,
      "Change a webhook", .body = SHAPE(CHANGEABLE_FIELDS), .output = &webhook_shape,
      .transaction = true },
    { "POST", "/api/webhooks/{id}/rotate", "webhooks rotate", ACCESS_MEMBER, rotate_secret,
      "Replace a webhook's secret", .body = &rotation_input, .output = &with_secret_shape,
      .transaction = true },
    { "DELETE", "/api/webhooks/{id}", "webhooks delete", ACCESS_MEMBER, delete_webhook,
      "Remove a webhook; its chats stay", .transaction = true },
    { 0 },
};
