/* audit.c - Reading the audit log. common/audit.c writes it. */
#include "services/storage/operations.h"
#include "services/storage/records/csv.h"
#include "services/storage/records/report.h"

#define AUDIT_FILTERS                                                                              \
    PERSON_FILTER,                                                                                 \
        { "action", FIELD_LINE, .optional = true, .max = 100,                                      \
          .about = "Only this action, as `agents update`, or all of a noun's, as `agents`." },     \
        { "subject_id", FIELD_ID, .optional = true,                                                \
          .about = "Only what was done to this record." },                                         \
        { "outcome", FIELD_TEXT, .optional = true, .choices = "done refused",                      \
          .about = "Only what ended this way." },                                                  \
        { "by_agent", FIELD_BOOLEAN, .optional = true,                                             \
          .about = "Only what agents did for people, or only what they did not." },                \
        PERIOD_FIELDS

static const Shape entry_shape = {
    .name = "AuditEntry",
    .columns = "created_at user_name action subject_name outcome by_agent address",
    .fields = FIELDS(
        ID_FIELD, { "created_at", FIELD_TIME, .about = "When it happened." },
        { "user_id", FIELD_ID, .nullable = true,
          .about = "Who did it; null for the server's own command line." },
        { "user_name", FIELD_TEXT, .nullable = true, .about = "That person's name today." },
        { "action", FIELD_TEXT, .about = "What was done, as a noun and a verb." },
        { "subject_id", FIELD_ID, .nullable = true, .about = "The record it was done to." },
        { "subject_name", FIELD_TEXT, .nullable = true,
          .about = "That record's name today, if you may see it." },
        { "outcome", FIELD_TEXT, .choices = "done refused", .about = "How it ended." },
        { "by_agent", FIELD_BOOLEAN, .about = "Whether an agent did it for the person." },
        { "agent_id", FIELD_ID, .nullable = true, .about = "That agent." },
        { "agent_name", FIELD_TEXT, .nullable = true, .about = "Its name, if you may see it." },
        { "run_id", FIELD_ID, .nullable = true, .about = "The run in which it did so." },
        { "address", FIELD_TEXT, .nullable = true, .about = "The IP address it came from." },
        { "details", FIELD_RECORD, .shape = &any_shape,
          .about = "The input. Text that somebody wrote shows as an ellipsis." }),
};

/* The action's noun says in which table to look for the subject; for a share, its input does. */
static const Listing entries = {
    .name = "audit",
    .shape = &entry_shape,
    .filters = (const char *[]){ "action", "subject_id", "outcome", "by_agent", NULL },
    .sql =
        "SELECT r.id, " SQL_CREATED_AT ", r.user_id, u.name AS user_name, r.action, r.subject_id,"
        " CASE CASE WHEN r.subject_id IS NULL THEN 'none'"
        "  WHEN r.action <> 'shares set' THEN split_part(r.action, ' ', 1)"
        "  WHEN r.details->>'chat_id' IS NOT NULL THEN 'chats'"
        "  WHEN r.details->>'agent_id' IS NOT NULL THEN 'agents' ELSE 'projects' END"
        "  WHEN 'none' THEN NULL"
        "  WHEN 'agents' THEN (SELECT name FROM agents a WHERE id = r.subject_id AND may(a, $3, 'view'))"
        "  WHEN 'projects' THEN (SELECT name FROM projects p WHERE id = r.subject_id AND may(p, $3, 'view'))"
        "  WHEN 'chats' THEN (SELECT title FROM chats c WHERE id = r.subject_id AND may(c, $3, 'view'))"
        "  WHEN 'providers' THEN (SELECT name FROM providers p"
        "   WHERE id = r.subject_id AND may_use(p, $3))"
        "  WHEN 'connectors' THEN (SELECT name FROM connectors k"
        "   WHERE id = r.subject_id AND may_manage(k, $3))"
        "  WHEN 'tokens' THEN (SELECT name FROM tokens WHERE id = r.subject_id AND owner_id = $3)"
        "  WHEN 'secrets' THEN (SELECT name FROM secrets WHERE id = r.subject_id AND owner_id = $3)"
        "  WHEN 'git' THEN (SELECT name FROM projects p WHERE id = r.subject_id AND may(p, $3, 'view'))"
        "  ELSE (SELECT name FROM users WHERE id = r.subject_id) END AS subject_name,"
        " r.outcome, r.run_id IS NOT NULL AS by_agent, r.agent_id,"
        " (SELECT name FROM agents a WHERE id = r.agent_id AND may(a, $3, 'view')) AS agent_name,"
        " r.run_id, r.address, r.details, r.id AS _cursor"
        " FROM (SELECT * FROM audit_log r WHERE ($1::uuid IS NULL OR r.id < $1) AND " SQL_IN_SCOPE
        "  AND ($7::text IS NULL OR split_part(r.action, ' ', 1) = split_part($7, ' ', 1)"
        "   AND starts_with(r.action || ' ', $7 || ' '))"
        "  AND ($8::uuid IS NULL OR r.subject_id = $8)"
        "  AND ($9::audit_outcome IS NULL OR r.outcome = $9)"
        "  AND ($10::boolean IS NULL OR (r.run_id IS NOT NULL) = $10)"
        "  ORDER BY r.id DESC LIMIT $2) r"
        " LEFT JOIN users u ON u.id = r.user_id ORDER BY r.id DESC",
};

static json_t *list_entries(Request *request, GError **error)
{
    return report_page(request, &entries, error);
}

static json_t *export_entries(Request *request, GError **error)
{
    return report_csv(request, &entries, error);
}

const Operation audit_operations[] = {
    { "GET", "/api/audit", "audit list", ACCESS_VIEWER, list_entries,
      "List who did what, newest first; only admins see other people's entries",
      .query = SHAPE(AUDIT_FILTERS, PAGE_FIELDS), .output = &entry_shape, .list = true,
      .transaction = true },
    { "GET", "/api/audit/export", "audit export", ACCESS_VIEWER, export_entries,
      "Download audit entries as CSV", .query = SHAPE(AUDIT_FILTERS), .media_type = CSV_MEDIA_TYPE,
      .audit = AUDIT_ALWAYS },
    { 0 },
};
