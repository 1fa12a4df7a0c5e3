/* receipts.c - Takes an inbound webhook's requests, and keeps what became of each.
 *
 * Each request that starts a run gets a chat of its own, so that no payload is in the history of
 * another.
 */
#include "common/api/page.h"
#include "common/chat/run.h"
#include "common/event.h"
#include "common/secret.h"
#include "common/workflow/start.h"
#include "services/connectors/webhooks/operations.h"
#include "services/connectors/webhooks/payload.h"

/* Lets a few agents hand work on through events, and ends a circle of them. */
enum { MAX_HOPS = 3 };

#define OUTCOME_FIELD "outcome", FIELD_TEXT, .about = "What was done with it."
#define REASON_FIELD                                                                               \
    {                                                                                              \
        "reason", FIELD_TEXT, .nullable = true, .about = "Why it started no run."                  \
    }
#define RUN_FIELD                                                                                  \
    {                                                                                              \
        "run_id", FIELD_ID, .nullable = true, .about = "The run that it started."                  \
    }

#define WORKFLOW_RUN_FIELD                                                                         \
    "workflow_run_id", FIELD_ID, .nullable = true, .about = "Or the workflow's run."

static const Shape answer_shape = {
    .name = "WebhookAnswer",
    .fields = FIELDS({ OUTCOME_FIELD, .choices = "started ignored duplicate" }, REASON_FIELD,
                     RUN_FIELD, { WORKFLOW_RUN_FIELD }),
};

static const Shape receipt_shape = {
    .name = "WebhookReceipt",
    .columns = "created_at event outcome run_status chat_id reason",
    .fields =
        FIELDS(ID_FIELD, { "event", FIELD_TEXT, .about = "Its event's name, if it had one." },
               { OUTCOME_FIELD, .choices = "started ignored refused" }, REASON_FIELD, RUN_FIELD,
               { WORKFLOW_RUN_FIELD },
               { "chat_id", FIELD_ID, .nullable = true,
                 .about = "That run's chat, unless it was deleted." },
               { "run_status", FIELD_TEXT, .nullable = true, .about = "How that run stands." },
               CREATED_FIELD),
};

/* A request whose signature is right. */
typedef struct {
    Db *db;
    const PGresult *webhook;
    Payload payload;
    char *key; /* the same for a retry or a replay */
    char *message;
    json_t *answer;
} Arrival;

static void arrival_clear(Arrival *arrival)
{
    payload_clear(&arrival->payload);
    g_free(arrival->key);
    g_free(arrival->message);
    json_decref(arrival->answer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arrival, arrival_clear)

static const char *setting(const Arrival *arrival, const char *name)
{
    return row_text(arrival->webhook, 0, name);
}

static void set_answer(Arrival *arrival, const char *outcome, const char *reason,
                       const char *run_id, const char *workflow_run_id)
{
    json_decref(arrival->answer); /* of a try that deadlocked */
    arrival->answer = json_pack("{s:s, s:s?, s:s?, s:s?}", "outcome", outcome, "reason", reason,
                                "run_id", run_id, "workflow_run_id", workflow_run_id);
}

static bool answer_duplicate(Arrival *arrival, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        arrival->db,
        "SELECT run_id, workflow_run_id FROM webhook_receipts WHERE webhook_id = $1 AND key = $2",
        DB_ARGS(setting(arrival, "id"), arrival->key), "webhook", error);
    if (rows)
        set_answer(arrival, "duplicate", "It has come before.", row_text(rows, 0, "run_id"),
                   row_text(rows, 0, "workflow_run_id"));
    return rows != NULL;
}

/* Stores the receipt and sets is_new, or answers that this is a duplicate. One that started no run
 * may be sent again, but not as another event: GitHub does not sign the event's name. */
static bool file_receipt(Arrival *arrival, const char *outcome, const char *reason, bool *is_new,
                         GError **error)
{
    const Id id = id_new();
    g_autoptr(PGresult) rows = db_query(
        arrival->db,
        "INSERT INTO webhook_receipts AS old (id, webhook_id, key, event, hops, outcome, reason)"
        " SELECT $1, id, $3, $4, $5, $6, $7 FROM webhooks WHERE id = $2 FOR KEY SHARE"
        " ON CONFLICT (webhook_id, key) DO UPDATE SET id = $1, outcome = $6, reason = $7,"
        " created_at = now() WHERE old.outcome <> 'started' AND old.event = $4 RETURNING id",
        DB_ARGS(id.text, setting(arrival, "id"), arrival->key, arrival->payload.event,
                DB_INT(arrival->payload.hops + 1), outcome, reason),
        error);
    *is_new = PQntuples(rows) > 0;
    return rows && (*is_new || answer_duplicate(arrival, error));
}

static bool check_open(const Arrival *arrival, GError **error)
{
    if (!row_bool(arrival->webhook, 0, "enabled"))
        return fail(error, APP_ERROR_CONFLICT, "This webhook is turned off.");
    if (!row_bool(arrival->webhook, 0, "owner_may_run"))
        return fail(error, APP_ERROR_CONFLICT, "This webhook's owner may no longer use agents.");
    const char *problem = setting(arrival, "problem");
    return !problem || fail(error, APP_ERROR_CONFLICT, "%s", problem);
}

static bool start_run(Arrival *arrival, RunTicket *ticket, GError **error)
{
    const char *event = arrival->payload.event;
    g_autofree char *title = g_strjoin(": ", setting(arrival, "name"), *event ? event : NULL, NULL);
    const NewChat new_chat = {
        .owner_id = setting(arrival, "owner_id"),
        .agent_id = setting(arrival, "agent_id"),
        .project_id = setting(arrival, "project_id"),
        .title = title,
        .one_off = true,
        .shared = !row_bool(arrival->webhook, 0, "trusted"),
    };
    Chat chat;
    if (!chat_create(arrival->db, &new_chat, &chat, error))
        return false;

    const RunRequest run = {
        .owner_id = new_chat.owner_id,
        .chat_id = chat.id.text,
        .text = arrival->message,
        .autonomous = true,
    };
    return run_enqueue(arrival->db, &run, ticket, error);
}

static bool start_workflow(Arrival *arrival, GError **error)
{
    const Origin origin = {
        .person = id_from(setting(arrival, "owner_id")),
        .project = id_from(setting(arrival, "project_id") ?: ""),
        .shared = !row_bool(arrival->webhook, 0, "trusted"),
    };
    const NewWorkflowRun run = { setting(arrival, "workflow_id"), &origin, "webhook",
                                 arrival->message, setting(arrival, "agent_id") };
    Graph graph;
    if (!workflow_start(arrival->db, &run, &graph, error))
        return false;
    db_defer(arrival->db,
             "UPDATE webhook_receipts SET workflow_run_id = $3 WHERE webhook_id = $1 AND key = $2",
             DB_ARGS(setting(arrival, "id"), arrival->key, graph.id.text), NULL);
    set_answer(arrival, "started", NULL, NULL, graph.id.text);
    return true;
}

/* The receipt goes first: its key makes a twin wait here, and then find it. */
static bool try_accept(Db *db, void *data, GError **error)
{
    Arrival *arrival = data;
    bool is_new = false;
    if (!file_receipt(arrival, "started", NULL, &is_new, error))
        return false;
    if (!is_new)
        return true;

    if (!check_open(arrival, error))
        return false;
    if (setting(arrival, "workflow_id"))
        return start_workflow(arrival, error);

    RunTicket ticket;
    if (!start_run(arrival, &ticket, error))
        return false;
    db_defer(
        db,
        "UPDATE webhook_receipts SET chat_id = $3, run_id = $4 WHERE webhook_id = $1 AND key = $2",
        DB_ARGS(setting(arrival, "id"), arrival->key, ticket.chat.text, ticket.run.text), NULL);
    set_answer(arrival, "started", NULL, ticket.run.text, NULL);
    return true;
}

/* A refusal is kept for the owner to see, since GitHub sends nothing again by itself. */
static bool accept_arrival(Arrival *arrival, GError **error)
{
    arrival->message = setting(arrival, "workflow_id")
                           ? payload_input(&arrival->payload)
                           : payload_message(&arrival->payload, setting(arrival, "prompt"));
    if (db_transact(arrival->db, try_accept, arrival, error))
        return true;
    if (error_is(*error, APP_ERROR_CONFLICT))
        file_receipt(arrival, "refused", (*error)->message, &(bool){ false }, NULL);
    return false;
}

static bool ignore_arrival(Arrival *arrival, const char *reason, GError **error)
{
    set_answer(arrival, "ignored", reason, NULL, NULL);
    return file_receipt(arrival, "ignored", reason, &(bool){ false }, error);
}

static const char *why_ignored(const Arrival *arrival)
{
    const Payload *payload = &arrival->payload;
    if (g_str_equal(payload->event, EVENT_PING))
        return "A ping: the address and the secret are right.";
    json_auto_t *events = row_value(arrival->webhook, 0, "events");
    if (!payload_is_wanted(payload, events))
        return "It is not one of this webhook's events.";
    return payload->hops >= MAX_HOPS ? "Too many webhooks' runs in a row led to it, as in a loop."
                                     : NULL;
}

static SignedRequest signed_parts(const Request *request, Scheme scheme)
{
    return (SignedRequest){
        .body = request->upload,
        .signature = request_param(request, scheme == SCHEME_GITHUB ? "HTTP_X_HUB_SIGNATURE_256"
                                                                    : "HTTP_WEBHOOK_SIGNATURE"),
        .id = request_param(request, "HTTP_WEBHOOK_ID"),
        .timestamp = request_param(request, "HTTP_WEBHOOK_TIMESTAMP"),
    };
}

static bool authenticate(const Arrival *arrival, Scheme scheme, const SignedRequest *parts,
                         GError **error)
{
    const char *id = setting(arrival, "id");
    json_auto_t *secrets = secret_open_json(setting(arrival, "sealed_secrets"), id);
    if (!secrets)
        return fail(error, APP_ERROR_CONFLICT,
                    "This webhook's secret was sealed under another master key. Replace it.");
    if (signing_check(scheme, secrets, parts, time(NULL), error))
        return true;

    /* A mistyped secret looks just like this. */
    db_exec(arrival->db,
            "UPDATE webhooks SET forged_at = now() WHERE id = $1"
            " AND coalesce(forged_at, '-infinity') < now() - interval '1 minute'",
            DB_ARGS(id), NULL);
    return false;
}

static json_t *receive(Request *request, GError **error)
{
    g_autoptr(PGresult) webhook = db_query_one(
        request->db,
        "SELECT w.id, w.owner_id, w.name, w.scheme, w.agent_id, w.project_id, w.prompt, w.trusted,"
        " w.workflow_id, w.enabled, w.sealed_secrets, to_json(w.events) AS events, problem_of(w) AS problem,"
        " u.deactivated_at IS NULL AND u.role >= 'member' AS owner_may_run"
        " FROM webhooks w JOIN users u ON u.id = w.owner_id WHERE w.id = $1",
        DB_ARGS(request->id.text), "webhook", error);
    if (!webhook)
        return NULL;

    g_auto(Arrival) arrival = { .db = request->db, .webhook = webhook };
    const Scheme scheme = scheme_named(setting(&arrival, "scheme"));
    const SignedRequest parts = signed_parts(request, scheme);
    if (!authenticate(&arrival, scheme, &parts, error) ||
        !payload_read(&arrival.payload, scheme, parts.body,
                      request_param(request, "HTTP_X_GITHUB_EVENT"), error))
        return NULL;

    /* GitHub signs neither a time nor its delivery's id, so only the body tells a replay. */
    arrival.key = secret_hash(scheme == SCHEME_GITHUB ? arrival.payload.text : parts.id);
    const char *reason = why_ignored(&arrival);
    bool is_taken =
        reason ? ignore_arrival(&arrival, reason, error) : accept_arrival(&arrival, error);
    return is_taken ? g_steal_pointer(&arrival.answer) : NULL;
}

static json_t *list_receipts(Request *request, GError **error)
{
    g_autoptr(PGresult) own =
        db_query_one(request->db, "SELECT FROM webhooks WHERE owner_id = $1 AND id = $2",
                     DB_ARGS(request->user.text, request->id.text), "webhook", error);
    if (!own)
        return NULL;
    return page_fetch(
        request,
        "SELECT w.id, w.event, w.outcome, w.reason, w.run_id, r.chat_id, w.workflow_run_id,"
        " coalesce(r.status, (SELECT status FROM workflow_runs WHERE id = w.workflow_run_id)) AS run_status,"
        " w.created_at, w.id AS _cursor FROM webhook_receipts w LEFT JOIN runs r ON r.id = w.run_id"
        " WHERE w.webhook_id = $3 AND w.id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff')"
        " ORDER BY w.id DESC LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->id.text), error);
}

const Operation receipt_operations[] = {
    { "POST", "/api/webhooks/{id}/receive", "webhooks receive", ACCESS_PUBLIC, receive,
      "Take a signed request, and start a run", .upload = true, .output = &answer_shape,
      .status = 202, .audit = AUDIT_NEVER },
    { "GET", "/api/webhooks/{id}/receipts", "webhooks receipts", ACCESS_VIEWER, list_receipts,
      "List what a webhook has been sent, with the runs, the newest first", .query = &page_query,
      .output = &receipt_shape, .list = true },
    { 0 },
};
