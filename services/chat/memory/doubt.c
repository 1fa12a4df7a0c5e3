#include "services/chat/memory/doubt.h"

#include "common/fence.h"

static const char doubt_sql[] =
    "SELECT CASE WHEN r.autonomous THEN 'It was saved while nobody was watching.'"
    " WHEN c.shared THEN 'Others can write in that chat.'"
    " WHEN a.owner_id <> r.owner_id AND NOT is_admin(a.owner_id) THEN 'The agent is another member''s.'"
    " WHEN EXISTS (SELECT FROM runs WHERE chat_id = c.id AND autonomous AND origin = 'person')"
    "  OR EXISTS (SELECT FROM messages WHERE chat_id = c.id AND strpos(text, '<" UNTRUSTED_TAG
    "') > 0)"
    "  OR EXISTS (SELECT FROM recalls e JOIN passages p ON p.id = e.passage_id WHERE e.chat_id = c.id"
    "   AND ((p.owner_id <> r.owner_id AND NOT is_admin(p.owner_id))"
    "    OR EXISTS (SELECT FROM documents WHERE id = p.subject_id AND url IS NOT NULL)))"
    "  OR EXISTS (SELECT FROM messages, CAST(coalesce(skill, details)->>'author' AS uuid) author"
    "   WHERE chat_id = c.id AND (skill IS NOT NULL OR tool = 'use_skill')"
    "   AND author <> r.owner_id AND NOT is_admin(author))"
    "  OR a.network AND EXISTS (SELECT FROM messages WHERE chat_id = c.id"
    "   AND (starts_with(tool, 'shell') OR starts_with(tool, 'terminal_')))"
    " THEN 'The agent had read text from outside.'"
    /* Its instructions are in the prompt, whether or not a file has been read. */
    " WHEN EXISTS (SELECT FROM projects p WHERE id = c.project_id AND (p.owner_id <> r.owner_id"
    "  OR p.team_access = 'participate'"
    "  OR EXISTS (SELECT FROM shares WHERE subject_id = p.id AND access = 'participate')))"
    " THEN 'Others can write in that project.' END AS doubt"
    " FROM runs r JOIN chats c ON c.id = r.chat_id JOIN agents a ON a.id = c.agent_id WHERE r.id = $1";

bool doubt_find(Db *db, const Run *run, char **why, GError **error)
{
    g_autoptr(PGresult) row = db_query_one(db, doubt_sql, DB_ARGS(run->id.text), "run", error);
    *why = row ? g_strdup(row_text(row, 0, "doubt")) : NULL;
    return row != NULL;
}
