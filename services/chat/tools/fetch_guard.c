#include "services/chat/tools/fetch_guard.h"

#include "common/db/rows.h"
#include "common/fence.h"

/* A worker counts as having read what its senders have. Agents can write a `user` message too, but
 * then its run has a depth, or brings workers' results. Other tools' results could echo the model.
 */
static const char guard_sql[] =
    "WITH RECURSIVE line (id) AS (SELECT $1::uuid"
    "  UNION SELECT graph_id FROM chats JOIN line USING (id) WHERE face = 'worker')"
    " SELECT bool_or(strpos(text, '<" UNTRUSTED_TAG "') > 0) AS has_read_outside,"
    "  bool_or(strpos(coalesce(whole_text, text), $4) > 0 AND CASE role"
    "   WHEN 'user' THEN origin IS DISTINCT FROM 'results'"
    "    AND NOT EXISTS (SELECT FROM runs WHERE id = m.run_id AND depth > 0)"
    "   WHEN 'tool' THEN NOT is_error"
    "    AND (tool IN ('web_fetch', 'web_search', 'http_request') OR starts_with(tool, 'mcp_'))"
    "   END) AS was_given"
    " FROM line JOIN messages m ON m.chat_id = line.id"
    " WHERE m.chat_id <> $1 OR m.turn BETWEEN $2 AND $3 AND m.version < (SELECT max(version)"
    "  FROM messages WHERE chat_id = $1 AND turn = $3 AND role = 'assistant')";

/* Without what people leave out, and what is never sent. Caller frees. */
static char *bare_address(const char *url)
{
    const char *scheme = g_uri_peek_scheme(url);
    const char *rest = scheme ? url + strlen(scheme) + strspn(url + strlen(scheme), ":/") : url;
    size_t length = strcspn(rest, "#");
    return g_strndup(rest, length > 0 && rest[length - 1] == '/' ? length - 1 : length);
}

bool fetch_guard_check(const ToolCall *call, bool *must_ask, GError **error)
{
    const Run *run = call->run;
    g_autofree char *address = bare_address(tool_text(call, "url"));
    g_autoptr(PGresult) seen =
        db_query(call->db, guard_sql,
                 DB_ARGS(run->chat.text, DB_INT(run->standalone ? run->turn : 0), DB_INT(run->turn),
                         address),
                 error);
    *must_ask = seen && row_bool(seen, 0, "has_read_outside") && !row_bool(seen, 0, "was_given");
    return seen != NULL;
}
