/* subscriptions.c - The subscriptions table, and the connector that sends for each row. */
#include "common/address.h"
#include "common/api/page.h"
#include "common/event.h"
#include "common/outbox.h"
#include "common/secret.h"
#include "common/web/url.h"
#include "services/connectors/station.h"
#include "services/connectors/webhooks/operations.h"
#include "services/connectors/webhooks/sender.h"

#define SELECT_SUBSCRIPTIONS                                                                          \
    "SELECT s.id, s.owner_id, k.name, s.url, to_json(s.events) AS events, k.enabled, outbox.pending," \
    " coalesce(outbox.error, (SELECT error FROM deliveries WHERE connector_id = s.id"                 \
    "  ORDER BY id DESC LIMIT 1)) AS problem, k.created_at, s.id AS _cursor"                          \
    " FROM subscriptions s JOIN connectors k USING (id), LATERAL (SELECT count(*) AS pending,"        \
    "  max(error) AS error FROM deliveries WHERE conversation_id = s.id AND status = 'pending') outbox"

#define CHANGEABLE_FIELDS                                                                          \
    { "name", FIELD_LINE, .max = 100, .about = "What to call it." },                               \
        { "url", FIELD_TEXT, .max = 2000,                                                          \
          .about = "Where events are posted. A member's must be public." },                        \
        { "events",        FIELD_TEXT,                                                             \
          .list = true,    .choices = EVENT_TYPES,                                                 \
          .max_items = 20, .about = "The events of yours to send." },                              \
    {                                                                                              \
        "enabled", FIELD_BOOLEAN, .fallback = "true", .about = "Whether it is sent events."        \
    }
#define RECORD_FIELDS                                                                              \
    ID_FIELD, OWNER_FIELD, CHANGEABLE_FIELDS,                                                      \
        { "pending", FIELD_INTEGER, .about = "Deliveries that have yet to go out." },              \
        { "problem", FIELD_TEXT, .nullable = true, .about = "Why the latest did not arrive." },    \
        CREATED_FIELD

static const Shape subscription_shape = {
    .name = "Subscription",
    .columns = "id name url enabled pending problem",
    .whole = true,
    .fields = FIELDS(RECORD_FIELDS),
};

static const Shape with_secret_shape = SHAPE_WITH_SECRET("Subscription", RECORD_FIELDS);

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_SUBSCRIPTIONS " WHERE s.owner_id = $1 AND s.id = $2",
                           DB_ARGS(request->user.text, id), "subscription", error);
}

static PGresult *lock_own(Request *request, GError **error)
{
    return db_query_one(request->db,
                        "SELECT enabled, sealed_credentials FROM connectors WHERE owner_id = $1"
                        " AND id = $2 AND kind = '" SENDER_KIND "' FOR NO KEY UPDATE",
                        DB_ARGS(request->user.text, request->id.text), "subscription", error);
}

/* Only an early word: what counts is the check of each connection. */
static bool is_plainly_private(GUri *url)
{
    const char *host = g_uri_get_host(url);
    int usual_port = g_str_equal(g_uri_get_scheme(url), "https") ? 443 : 80;
    int port = g_uri_get_port(url) < 0 ? usual_port : g_uri_get_port(url);
    return g_hostname_is_ip_address(host) && !address_text_is_permitted(host, port);
}

/* Sets url, to be freed, if one was given. */
static bool read_input(const Request *request, char **url, GError **error)
{
    const json_t *events = json_object_get(request->input, "events");
    if (events && json_array_size(events) == 0)
        return fail(error, APP_ERROR_INVALID, "events must name at least one of: " EVENT_TYPES ".");

    const char *given = request_text(request, "url");
    if (!given)
        return true;
    g_autoptr(GUri) parsed = url_parse(given, NULL, error);
    if (!parsed) {
        g_prefix_error(error, "url: ");
        return false;
    }
    if (request->access < ACCESS_ADMIN && is_plainly_private(parsed))
        return fail(error, APP_ERROR_INVALID,
                    "url must be a public address. Only an admin's may be private.");
    *url = url_format(parsed);
    return true;
}

static json_t *create_subscription(Request *request, GError **error)
{
    g_autofree char *url = NULL;
    json_auto_t *secrets = secrets_from_request(request, SCHEME_STANDARD, NULL, error);
    if (!secrets || !read_input(request, &url, error))
        return NULL;

    const Id id = id_new();
    g_autofree char *sealed = secret_seal_json(secrets, id.text);
    g_autofree char *events = events_from_request(request);
    db_defer(
        request->db,
        "WITH v AS (INSERT INTO conversations (id, connector_id, address, is_group)"
        "  VALUES ($1, $1, '{}', false)),"
        " s AS (INSERT INTO subscriptions (id, owner_id, url, events)"
        "  VALUES ($1, $2, $3, array(SELECT json_array_elements_text($4))))"
        " INSERT INTO connectors (id, owner_id, kind, name, sealed_credentials, enabled, identity,"
        " transport, allow_senders) VALUES ($1, $2, '" SENDER_KIND "', btrim($5), $6, $7, '{}',"
        " 'auto', '{}')" RETURNING_CONNECTOR,
        DB_ARGS(id.text, request->user.text, url, events, request_text(request, "name"), sealed,
                request_flag(request, "enabled")),
        station_restart);
    return secrets_show(fetch(request, id.text, error), secrets);
}

static json_t *list_subscriptions(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_SUBSCRIPTIONS " WHERE s.owner_id = $3 AND s.id > " SQL_AFTER_CURSOR
                                           " ORDER BY s.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_subscription(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

/* Its owner has probably just mended something, and should not have to sit out the backoff. */
static void try_again_now(Request *request)
{
    db_defer(
        request->db,
        "UPDATE deliveries SET due_at = now()"
        " WHERE conversation_id = $1 AND status = 'pending' AND due_at > now()" RETURNING_DELIVERY,
        DB_ARGS(request->id.text), outbox_announce);
}

static json_t *update_subscription(Request *request, GError **error)
{
    const char *id = request->id.text;
    g_autofree char *url = NULL;
    g_autoptr(PGresult) own = lock_own(request, error);
    if (!own || !read_input(request, &url, error))
        return NULL;

    g_autofree char *events = events_from_request(request);
    db_defer(
        request->db,
        "WITH k AS (UPDATE connectors SET name = coalesce(btrim($2), name) WHERE id = $1)"
        " UPDATE subscriptions SET url = coalesce($3, url), events = CASE WHEN $4::json IS NULL"
        " THEN events ELSE array(SELECT json_array_elements_text($4)) END WHERE id = $1",
        DB_ARGS(id, request_text(request, "name"), url, events), NULL);
    db_defer(request->db,
             "UPDATE connectors SET enabled = $2, revision = revision + 1"
             " WHERE id = $1 AND enabled <> $2" RETURNING_CONNECTOR,
             DB_ARGS(id, request_flag(request, "enabled")), station_restart);
    try_again_now(request);
    return get_subscription(request, error);
}

static json_t *rotate_secret(Request *request, GError **error)
{
    const char *id = request->id.text;
    g_autoptr(PGresult) own = lock_own(request, error);
    if (!own)
        return NULL;
    json_auto_t *secrets = secrets_from_request(request, SCHEME_STANDARD,
                                                row_text(own, 0, "sealed_credentials"), error);
    if (!secrets)
        return NULL;

    g_autofree char *sealed = secret_seal_json(secrets, id);
    db_defer(request->db, "UPDATE connectors SET sealed_credentials = $2 WHERE id = $1",
             DB_ARGS(id, sealed), NULL);
    return secrets_show(get_subscription(request, error), secrets);
}

static json_t *ping_subscription(Request *request, GError **error)
{
    g_autoptr(PGresult) own = lock_own(request, error);
    if (!own)
        return NULL;
    if (!row_bool(own, 0, "enabled"))
        return fail_null(error, APP_ERROR_CONFLICT, "Turn the subscription on first.");

    const Id delivery = id_new();
    try_again_now(request);
    event_ping(request->db, request->id.text, delivery.text);
    return json_pack("{s:s}", "delivery_id", delivery.text);
}

static json_t *delete_subscription(Request *request, GError **error)
{
    g_autoptr(PGresult) own = lock_own(request, error);
    if (!own)
        return NULL;
    db_defer(request->db, "DELETE FROM connectors WHERE id = $1" RETURNING_CONNECTOR,
             DB_ARGS(request->id.text), station_restart);
    return json_null();
}

const Operation subscription_operations[] = {
    { "POST", "/api/subscriptions", "subscriptions create", ACCESS_MEMBER, create_subscription,
      "Have events of yours posted to an address, as signed webhooks",
      .body = SHAPE(CHANGEABLE_FIELDS, GIVEN_SECRET_FIELD), .output = &with_secret_shape,
      .status = 201, .transaction = true },
    { "GET", "/api/subscriptions", "subscriptions list", ACCESS_VIEWER, list_subscriptions,
      "List your outbound webhooks, with their health", .query = &page_query,
      .output = &subscription_shape, .list = true },
    { "GET", "/api/subscriptions/{id}", "subscriptions get", ACCESS_VIEWER, get_subscription,
      "Show a subscription", .output = &subscription_shape },
    { "PATCH", "/api/subscriptions/{id}", "subscriptions update", ACCESS_MEMBER,
      update_subscription, "Change a subscription", .body = SHAPE(CHANGEABLE_FIELDS),
      .output = &subscription_shape, .transaction = true },
    { "POST", "/api/subscriptions/{id}/rotate", "subscriptions rotate", ACCESS_MEMBER,
      rotate_secret, "Replace a subscription's secret", .body = &rotation_input,
      .output = &with_secret_shape, .transaction = true },
    { "POST", "/api/subscriptions/{id}/ping", "subscriptions ping", ACCESS_MEMBER,
      ping_subscription, "Send a test event",
      .output =
          SHAPE({ "delivery_id", FIELD_ID, .about = "The delivery, which says how it went." }),
      .status = 202, .transaction = true },
    { "DELETE", "/api/subscriptions/{id}", "subscriptions delete", ACCESS_MEMBER,
      delete_subscription, "Remove a subscription, with what it has yet to deliver",
      .transaction = true },
    { 0 },
};
