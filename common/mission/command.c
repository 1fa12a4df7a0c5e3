#include "common/mission/command.h"

#include "common/mission/mission.h"

static bool means_stop(const char *words)
{
    return g_regex_match_simple("^(stop|cancel|clear|off|end)[.!]?$", words, G_REGEX_CASELESS, 0);
}

/* The chat is locked, and a mission is locked before its chat, so this only leaves word. */
static bool call_off(Db *db, const RunRequest *request, GString *answer, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "UPDATE chats c SET called_off = m.id FROM missions m WHERE c.id = $1 AND m.chat_id = $1"
        " AND m.status IN ('draft', 'running', 'paused') AND $2 IN (m.owner_id, c.owner_id) RETURNING m.id",
        DB_ARGS(request->chat_id, request->owner_id), error);
    if (!rows)
        return false;
    if (PQntuples(rows) > 0)
        db_defer(db, "SELECT id, owner_id FROM missions WHERE id = $1",
                 DB_ARGS(row_text(rows, 0, "id")), mission_announce);
    g_string_append(answer, PQntuples(rows) > 0 ? "Cancelling the mission."
                                                : "You have no mission under way here.");
    return true;
}

/* The goal is its own criteria, so that completion is never only the agent's word. */
bool mission_command(Db *db, const RunRequest *request, const char *rest, GString *answer,
                     GError **error)
{
    if (!*rest) {
        g_string_append(
            answer,
            "Type `/goal` and what you want done, and the agent will work at it until it is.");
        return true;
    }
    if (means_stop(rest))
        return call_off(db, request, answer, error);

    const NewMission mission = {
        .owner_id = request->owner_id,
        .chat_id = request->chat_id,
        .goal = rest,
        .criteria = "The goal has been reached.",
        .conversation_id = request->conversation_id,
    };
    Id id;
    g_string_printf(
        answer,
        "This chat now has a mission, capped at $%d, %d turns and %d hours. It ends when a separate "
        "evaluation agrees that the goal is reached. Type `/goal stop` to cancel it, or open Missions in "
        "Covey to follow it and change its caps.",
        DEFAULT_MISSION_USD, DEFAULT_MISSION_TURNS, DEFAULT_MISSION_HOURS);
    return mission_create(db, &mission, &id, error);
}
