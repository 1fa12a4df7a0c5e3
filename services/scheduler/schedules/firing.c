#include "services/scheduler/schedules/firing.h"

#include "common/chat/run.h"
#include "common/notification.h"
#include "common/workflow/start.h"
#include "services/scheduler/allowance.h"
#include "services/scheduler/schedules/outcomes.h"

/* `held` passes by itself, and `broken` needs the owner. The order is that in which to lock chats.
 */
const char firing_sql[] =
    "SELECT s.id, s.owner_id, s.kind, s.name, s.prompt, s.depth, s.status, s.has_own_chat, s.agent_id,"
    " s.workflow_id, s.project_id, s.conversation_id, s.chat_id, s.missed, s.overlap, v.is_group, sender.id AS identity_id,"
    " to_moment(s.due_at) AS due_at, to_moment(s.next_at) AS next_at, to_moment(now()) AS now,"
    " (SELECT count(*) FROM occurrences o WHERE o.schedule_id = s.id AND o.next_at IS NOT NULL"
    "  AND coalesce((SELECT finished_at IS NULL FROM runs WHERE id = o.run_id),"
    "   (SELECT finished_at IS NULL FROM workflow_runs WHERE id = o.run_id))) AS n_open,"
    " CASE WHEN EXISTS (SELECT FROM emergency_stop) THEN 'The emergency stop is on.'"
    "  WHEN u.deactivated_at IS NOT NULL OR u.role = 'viewer' THEN 'Its owner may not use agents.' END AS held,"
    " CASE WHEN c.id IS NULL AND NOT s.has_own_chat THEN 'Its chat was deleted.'"
    "  WHEN s.conversation_id IS NOT NULL AND (sender.id IS NULL OR NOT (v.is_group OR is_read_by(v, s.owner_id)))"
    "   THEN 'Its conversation is gone, or is no longer linked to its owner.'"
    "  WHEN v.is_group AND NOT c.shared THEN 'Its chat has become private, so it cannot post to a group.'"
    "  WHEN (c.connector_id = v.connector_id) IS NOT TRUE AND c.id IS NOT NULL AND NOT may(c, s.owner_id, 'participate')"
    "   THEN 'Its owner may no longer take part in its chat.'"
    "  WHEN s.workflow_id IS NULL AND (a.id IS NULL OR may_ask(a, c, s.owner_id) IS NOT TRUE)"
    "   THEN 'Its agent was deleted or is no longer shared.'"
    "  WHEN s.project_id IS NOT NULL AND NOT EXISTS (SELECT FROM projects p WHERE p.id = s.project_id AND may(p, s.owner_id, 'view'))"
    "   THEN 'Its project was deleted or is no longer shared.'"
    "  WHEN s.workflow_id IS NOT NULL THEN workflow_problem(s.workflow_id, s.owner_id, s.agent_id)"
    "  END AS broken, " SQL_IS_OVERSPENT " AS is_overspent, " TIMING_COLUMNS
    " FROM schedules s JOIN users u ON u.id = s.owner_id LEFT JOIN chats c ON c.id = s.chat_id"
    " LEFT JOIN agents a ON a.id = coalesce(c.agent_id, s.agent_id)"
    " LEFT JOIN conversations v ON v.id = s.conversation_id"
    " LEFT JOIN LATERAL (SELECT id FROM identities i WHERE i.connector_id = v.connector_id"
    "  AND s.owner_id IN (i.user_id, i.guest_id) AND may_act_as(i.id, s.owner_id) LIMIT 1) sender ON true"
    " WHERE s.id = ANY ($1::uuid[]) ORDER BY s.chat_id, s.next_at";

/* A row of the occurrences table. */
typedef struct {
    Span span;
    const char *outcome;
    const char *reason;
    const char *run_id;
    bool manual;
} Occurrence;

bool firing_read(Firing *firing, Db *db, const PGresult *rows, int row, GError **error)
{
    *firing = (Firing){
        .db = db,
        .rows = rows,
        .row = row,
        .id = row_text(rows, row, "id"),
        .owner_id = row_text(rows, row, "owner_id"),
        .now = row_int(rows, row, "now"),
        .due_at = row_int(rows, row, "due_at") ?: NEVER,
        .n_open = row_int(rows, row, "n_open"),
        .chat = id_from(row_text(rows, row, "chat_id") ?: ""),
    };
    return schedule_timing(rows, row, &firing->timing, error);
}

Span firing_backlog(const Firing *firing)
{
    return timing_span(&firing->timing, firing->due_at, firing->now, INT64_MAX);
}

static Span take(Firing *firing, int64_t count)
{
    Span span = timing_span(&firing->timing, firing->due_at, firing->now, count);
    if (span.count > 0)
        firing->due_at = timing_after(&firing->timing, span.last);
    return span;
}

/* Adds to the latest row if that has the same reason, which one that ran never has. */
static Id record(const Firing *firing, const Occurrence *occurrence)
{
    Id id = id_new();
    db_defer(
        firing->db,
        "WITH joined AS (UPDATE occurrences SET last_due_at = from_moment($6), count = count + $7"
        "  WHERE $4::text IS NOT NULL AND (outcome, reason) = ($3, $4) AND id = (SELECT id FROM occurrences"
        "   WHERE schedule_id = $2 ORDER BY number DESC LIMIT 1) RETURNING id)"
        " INSERT INTO occurrences (id, schedule_id, outcome, reason, due_at, last_due_at, count, manual, run_id, next_at)"
        " SELECT $1, $2, $3, $4, from_moment($5), from_moment($6), $7, $8, $9, in_ms($10) WHERE NOT EXISTS (SELECT FROM joined)",
        DB_ARGS(id.text, firing->id, occurrence->outcome, occurrence->reason,
                DB_INT(occurrence->span.first), DB_INT(occurrence->span.last),
                DB_INT(occurrence->span.count), DB_BOOL(occurrence->manual), occurrence->run_id,
                occurrence->run_id ? DB_INT(FIRST_LOOK_MS) : NULL),
        NULL);
    return id;
}

void firing_pass_over(Firing *firing, int64_t count, const char *outcome, const char *reason)
{
    const Occurrence passed = { .span = take(firing, count), .outcome = outcome, .reason = reason };
    if (passed.span.count > 0)
        record(firing, &passed);
}

static bool make_chat(Firing *firing, GError **error)
{
    const NewChat new_chat = {
        .owner_id = firing->owner_id,
        .agent_id = firing_text(firing, "agent_id"),
        .project_id = firing_text(firing, "project_id"),
        .title = firing_text(firing, "name"),
        .shared = row_bool(firing->rows, firing->row, "is_group"),
    };
    Chat chat;
    if (!chat_create(firing->db, &new_chat, &chat, error))
        return false;
    firing->chat = chat.id;
    return true;
}

/* Of the ticket, it sets only the run. */
static bool start_workflow(const Firing *firing, RunTicket *ticket, GError **error)
{
    const Origin origin = {
        .person = id_from(firing->owner_id),
        .conversation = id_from(firing_text(firing, "conversation_id") ?: ""),
        .identity = id_from(firing_text(firing, "identity_id") ?: ""),
        .project = id_from(firing_text(firing, "project_id") ?: ""),
        .shared = row_bool(firing->rows, firing->row, "is_group"),
        .depth = (int)row_int(firing->rows, firing->row, "depth"),
    };
    const NewWorkflowRun run = { firing_text(firing, "workflow_id"), &origin, "schedule",
                                 firing_text(firing, "prompt"), firing_text(firing, "agent_id") };
    Graph graph;
    if (!workflow_start(firing->db, &run, &graph, error))
        return false;
    ticket->run = graph.id;
    return true;
}

static bool enqueue(Firing *firing, RunTicket *ticket, GError **error)
{
    firing->n_open++;
    if (firing_text(firing, "workflow_id"))
        return start_workflow(firing, ticket, error);

    const RunRequest request = {
        .owner_id = firing->owner_id,
        .chat_id = firing->chat.text,
        .text = firing_text(firing, "prompt"),
        .origin = ORIGIN_SCHEDULE,
        .origin_id = firing->id,
        .depth = (int)row_int(firing->rows, firing->row, "depth"),
        .standalone = row_bool(firing->rows, firing->row, "has_own_chat"),
        .conversation_id = firing_text(firing, "conversation_id"),
        .identity_id = firing_text(firing, "identity_id"),
    };
    return (firing->chat.text[0] || make_chat(firing, error)) &&
           run_enqueue(firing->db, &request, ticket, error);
}

/* A chat that nobody has open would remind nobody. */
static bool notify_of_reminder(const Firing *firing, GError **error)
{
    if (!firing_is(firing, "kind", "reminder") || firing_text(firing, "conversation_id"))
        return true;
    g_autofree char *text = g_strconcat("Reminder: ", firing_text(firing, "name"), NULL);
    g_autofree char *path = g_strconcat("/chats/", firing->chat.text, NULL);
    return notification_add(firing->db, firing->owner_id, text, path, error);
}

bool firing_run_due(Firing *firing, GError **error)
{
    RunTicket ticket;
    if (!enqueue(firing, &ticket, error))
        return false;
    record(firing,
           &(Occurrence){ .span = take(firing, 1), .outcome = "run", .run_id = ticket.run.text });
    return notify_of_reminder(firing, error);
}

bool firing_run_now(Firing *firing, Id *occurrence, GError **error)
{
    RunTicket ticket;
    if (!enqueue(firing, &ticket, error))
        return false;
    const Span now = { firing->now, firing->now, 1 };
    *occurrence = record(
        firing,
        &(Occurrence){ .span = now, .outcome = "run", .run_id = ticket.run.text, .manual = true });
    return true;
}

void firing_save(const Firing *firing, int64_t next_at)
{
    db_defer(
        firing->db,
        "UPDATE schedules SET due_at = from_moment($2), next_at = from_moment($3), chat_id = nullif($4, '')::uuid"
        " WHERE id = $1 RETURNING owner_id, id AS schedule_id",
        DB_ARGS(firing->id, DB_MOMENT(firing->due_at),
                firing->due_at == NEVER ? NULL : DB_MOMENT(next_at), firing->chat.text),
        schedule_hint);
}
