#include "services/chat/tools/fetch_guard.h"

#include "common/db/rows.h"
#include "common/fence.h"

/* A worker counts as having read what its senders have. */
#define WITH_SENDERS                                                                               \
    "WITH RECURSIVE senders (id) AS (SELECT $1::uuid"                                              \
    "  UNION SELECT graph_id FROM chats JOIN senders USING (id) WHERE face = 'worker')"

static const char has_read_sql[] = WITH_SENDERS
    " SELECT FROM senders JOIN chats c USING (id) WHERE " SQL_IS_SHOWN_FILES
    " UNION ALL SELECT FROM senders JOIN messages m ON m.chat_id = senders.id WHERE " SQL_HOLDS_OUTSIDE_TEXT
    " AND (m.chat_id <> $1 OR m.turn BETWEEN $2 AND $3 AND m.version < (SELECT max(version)"
    "  FROM messages WHERE chat_id = $1 AND turn = $3 AND role = 'assistant')) LIMIT 1";

/* The chats that led to chat c, or that work for it. Which chat made a schedule is known only from
 * the result of that call. */
#define SQL_KIN_OF_CHAT                                                                              \
    "SELECT c.graph_id WHERE c.face = 'worker'"                                                      \
    " UNION ALL SELECT id FROM chats WHERE graph_id = c.id"                                          \
    " UNION ALL SELECT id FROM chats WHERE graph_id = c.graph_id"                                    \
    "  AND (c.face = 'workflow' OR c.face IN ('room', 'swarm') AND c.id = $1)"                       \
    " UNION ALL SELECT t.id FROM missions JOIN chats t ON t.graph_id = missions.id"                  \
    "  WHERE chat_id = c.id"                                                                         \
    " UNION ALL SELECT unnest(ARRAY[(SELECT chat_id FROM runs WHERE id = n.origin_run_id),"          \
    "   (SELECT chat_id FROM missions WHERE id = n.mission_id)] || ARRAY(SELECT b.chat_id"           \
    "   FROM blockers JOIN nodes b ON b.id = blocker_id WHERE node_id = n.id))"                      \
    "  FROM nodes n WHERE n.graph_id = c.graph_id AND n.chat_id = c.id"                              \
    " UNION ALL SELECT m.chat_id FROM schedules s"                                                   \
    "  JOIN chats maker ON maker.owner_id = s.owner_id JOIN runs r ON r.chat_id = maker.id"          \
    "   AND s.created_at BETWEEN r.created_at AND coalesce(r.finished_at, now())"                    \
    "  JOIN messages m ON m.chat_id = r.chat_id AND m.turn = r.turn AND m.tool = 'schedules_create'" \
    "  WHERE s.chat_id = c.id AND s.depth > 0 AND strpos(m.text, s.id::text) > 0"

/* What no model wrote in message m. Agents can write a `user` message too, but then its run has a
 * depth. Those that Covey puts together quote agents, so their sources are searched instead; a
 * beat does so only in fences and in its last alert. Other tools' results could echo the model. */
#define SQL_GIVEN_IN_MESSAGE                                                                       \
    "CASE WHEN role = 'tool' THEN CASE WHEN NOT is_error AND (starts_with(tool, 'mcp_')"           \
    "  OR tool IN ('web_fetch', 'web_search', 'http_request', 'use_skill'))"                       \
    "  THEN coalesce(whole_text, text) END"                                                        \
    " WHEN role <> 'user' OR origin IN ('results', 'mission', 'check', 'task')"                    \
    "  OR " SQL_QUOTES_AGENTS " THEN NULL"                                                         \
    " WHEN origin = 'heartbeat' THEN split_part(regexp_replace(text,"                              \
    "  '<" UNTRUSTED_TAG ".*</" UNTRUSTED_TAG "', ' '), E'\\nYour last alert', 1)"                 \
    " WHEN NOT EXISTS (SELECT FROM runs WHERE id = m.run_id AND depth > 0)"                        \
    "  THEN concat_ws(' ', coalesce(whole_text, text), skill) END"

/* Only what is the person's own, or in the chat or its senders, is searched: whether the guard asks
 * must tell nothing of anyone else's. An agent can reword a task that has ended and leave its depth
 * at 0, so the address must also be in what the task was sent. */
static const char was_given_sql[] = WITH_SENDERS
    ", kin (id) AS (SELECT $1::uuid UNION SELECT next.id FROM kin JOIN chats c USING (id),"
    "  LATERAL (" SQL_KIN_OF_CHAT ") next (id)),"
    " own AS (SELECT c.* FROM kin JOIN chats c USING (id)"
    "  WHERE owner_id = $2 OR id IN (TABLE senders))"
    " SELECT FROM ("
    "  SELECT concat_ws(' ', c.instructions, a.instructions, a.personality)"
    "   FROM own c LEFT JOIN agents a ON a.id = c.agent_id"
    "  UNION ALL SELECT goal || ' ' || criteria FROM own c JOIN missions ON chat_id = c.id"
    "  UNION ALL SELECT concat_ws(' ', definition, CASE WHEN source IN ('person', 'webhook') THEN input END)"
    "   FROM own c JOIN workflow_runs w ON w.id = c.graph_id"
    "  UNION ALL SELECT said.text FROM senders JOIN room_seats s ON s.chat_id = senders.id"
    "   JOIN room_messages said ON said.room_id = s.room_id AND said.kind = 'person'"
    "   AND said.conversation_id IS NOT DISTINCT FROM s.conversation_id"
    "  UNION ALL SELECT p.text FROM own c JOIN recalls e ON e.chat_id = c.id"
    "   JOIN passages p ON p.id = e.passage_id WHERE (p.shelf ~ '^document/'"
    "    OR EXISTS (SELECT FROM memories WHERE id = p.subject_id AND NOT after_outside_text))"
    "   AND may_recall(p.shelf, (SELECT x FROM chats x WHERE id = $1), $2)"
    "  UNION ALL SELECT $3 FROM own c JOIN messages m ON m.chat_id = c.id AND m.role = 'user' AND m.has_attachments"
    "   JOIN message_attachments l ON l.message_id = m.id JOIN attachments a ON a.id = l.attachment_id"
    "   WHERE position(convert_to($3, 'UTF8') IN a.content) > 0"
    "  UNION ALL SELECT concat_ws(' ', CASE WHEN depth = 0 AND EXISTS (SELECT FROM messages"
    "     WHERE chat_id = c.id AND origin = 'task' AND strpos(text, $3) > 0)"
    "     THEN n.title || ' ' || brief END,"
    "    (SELECT string_agg(text, ' ') FROM task_comments WHERE task_id = n.id AND agent_name IS NULL))"
    "   FROM own c JOIN nodes n ON n.graph_id = c.graph_id AND n.chat_id = c.id WHERE face = 'task'"
    "  UNION ALL SELECT " SQL_GIVEN_IN_MESSAGE " FROM kin JOIN messages m ON m.chat_id = kin.id"
    "   WHERE m.owner_id = $2 OR m.chat_id IN (SELECT id FROM own)"
    " ) sources (text) WHERE strpos(text, $3) > 0 LIMIT 1";

/* Without what people leave out, and what is never sent. Caller frees. */
static char *bare_address(const char *url)
{
    const char *scheme = g_uri_peek_scheme(url);
    const char *rest = scheme ? url + strlen(scheme) + strspn(url + strlen(scheme), ":/") : url;
    size_t length = strcspn(rest, "#");
    return g_strndup(rest, length > 0 && rest[length - 1] == '/' ? length - 1 : length);
}

bool fetch_guard_has_read(const ToolCall *call, bool *has_read, GError **error)
{
    const Run *run = call->run;
    g_autoptr(PGresult) read = db_query(
        call->db, has_read_sql,
        DB_ARGS(run->chat.text, DB_INT(run->standalone ? run->turn : 0), DB_INT(run->turn)), error);
    *has_read = PQntuples(read) > 0;
    return read != NULL;
}

bool fetch_guard_check(const ToolCall *call, bool *must_ask, GError **error)
{
    const Run *run = call->run;
    const char *url = tool_text(call, "url");
    /* A backend's question may have this tool's name and any arguments. */
    *must_ask = !url;
    if (!url)
        return true;

    bool has_read = false;
    if (!fetch_guard_has_read(call, &has_read, error))
        return false;
    if (!has_read)
        return true;

    g_autofree char *address = bare_address(url);
    g_autoptr(PGresult) given =
        db_query(call->db, was_given_sql, DB_ARGS(run->chat.text, run->owner.text, address), error);
    *must_ask = PQntuples(given) == 0;
    return given != NULL;
}
