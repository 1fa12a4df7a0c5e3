#include "common/mission/mission.h"

#include "common/hint.h"
#include "common/money/price.h"
#include "common/text.h"

#include <math.h>

enum { TITLE_CHARS = 80, MAX_OPEN_EACH = 100 };
enum { DEFAULT_WORKERS = 4, DEFAULT_WAVES = 6, DEFAULT_WAVE_MINUTES = 90 };

const Queue mission_queue = {
    .name = "missions",
    .renew_sql =
        "WITH held AS (SELECT id, lease FROM missions WHERE status = 'running' AND lease = ANY ($1)),"
        " renewed AS (UPDATE missions SET deadline = in_ms($2) WHERE id IN ("
        "  SELECT id FROM missions WHERE status = 'running' AND lease = ANY ($1)"
        "  FOR NO KEY UPDATE SKIP LOCKED))"
        " SELECT unnest($1::uuid[]) AS lease EXCEPT SELECT lease FROM held",
};

void mission_announce(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++) {
        queue_announce(&mission_queue, row_text(rows, row, "id"), row_text(rows, row, "owner_id"));
        hint_now("mission", row_text(rows, row, "owner_id"), row_text(rows, row, "id"));
    }
}

/* One that is added late counts what the mission has used so far. */
static void set_metered_cap(Db *db, const char *id, const char *unit, const json_t *given,
                            double scale)
{
    if (json_is_null(given))
        db_defer(db, "DELETE FROM budgets WHERE mission_id = $1 AND unit = $2", DB_ARGS(id, unit),
                 NULL);
    if (!json_is_number(given))
        return;

    Id budget = id_new();
    db_defer(
        db,
        "INSERT INTO budgets AS b (id, owner_id, by_admin, mission_id, label, period, unit, cap,"
        " period_start, spent) SELECT $1, owner_id, false, id, 'the mission “' || title || '”', 'total',"
        " $3::budget_unit, $4, period_began('total'), (SELECT coalesce(sum(amount_of(l, $3)), 0)"
        "  FROM ledger l WHERE mission_id = $2) FROM missions WHERE id = $2"
        " ON CONFLICT (mission_id, unit) DO UPDATE"
        " SET refused = b.refused AND $4 <= b.cap, is_default = b.is_default AND $4 = b.cap,"
        " cap = $4, warned = least(b.warned, warning_level(b.spent, $4))",
        DB_ARGS(budget.text, id, unit, DB_INT(llround(json_number_value(given) * scale))), NULL);
}

static void store_caps(Db *db, const char *id, const json_t *budget)
{
    g_autofree char *caps = json_format(budget);
    db_defer(
        db,
        "UPDATE missions SET"
        " max_turns = CASE WHEN $2::jsonb ? 'turns' THEN ($2->>'turns')::integer ELSE max_turns END,"
        " max_seconds = CASE WHEN $2 ? 'seconds' THEN ($2->>'seconds')::integer ELSE max_seconds END"
        " WHERE id = $1" RETURNING_MISSION,
        DB_ARGS(id, caps), mission_announce);
    set_metered_cap(db, id, "usd", json_object_get(budget, "usd"), NANO_PER_USD);
    set_metered_cap(db, id, "tokens", json_object_get(budget, "tokens"), 1);
}

static void store_default_caps(Db *db, const char *id)
{
    json_auto_t *caps = json_pack("{s:i, s:i, s:i}", "usd", DEFAULT_MISSION_USD, "turns",
                                  DEFAULT_MISSION_TURNS, "seconds", DEFAULT_MISSION_HOURS * 3600);
    store_caps(db, id, caps);
    db_defer(db, "UPDATE budgets SET is_default = true WHERE mission_id = $1", DB_ARGS(id), NULL);
}

/* No call may settle between the sum of what has been used and the commit. A new mission has made
 * none, so it need not hold up everyone's like this. */
void mission_set_caps(Db *db, const char *id, const json_t *budget)
{
    if (json_is_number(json_object_get(budget, "usd")) ||
        json_is_number(json_object_get(budget, "tokens")))
        db_defer(db, "LOCK TABLE budgets IN EXCLUSIVE MODE", DB_NO_ARGS, NULL);
    store_caps(db, id, budget);
}

bool mission_set_waves(Db *db, const char *id, const json_t *waves, GError **error)
{
    g_autofree char *given = json_format(waves);
    g_autoptr(PGresult) worker = db_query(
        db,
        "SELECT FROM agents a, missions m WHERE a.id = $2 AND m.id = $1 AND may(a, m.owner_id, 'participate') FOR KEY SHARE OF a",
        DB_ARGS(id, json_get_text(waves, "agent_id")), error);
    if (!worker)
        return false;
    if (json_get_text(waves, "agent_id") && PQntuples(worker) == 0)
        return fail(error, APP_ERROR_NOT_FOUND, "waves.agent_id is no agent that you may use.");

    db_defer(
        db,
        "UPDATE missions SET phase = coalesce(phase, 'between'),"
        " wave_width = coalesce(($2::jsonb->>'workers')::integer, wave_width, $3),"
        " max_waves = coalesce(($2->>'max_waves')::integer, max_waves, $4),"
        " checkpoints = coalesce(($2->>'checkpoints')::boolean, checkpoints, false),"
        " worker_id = CASE WHEN $2 ? 'agent_id' THEN ($2->>'agent_id')::uuid ELSE worker_id END"
        " WHERE id = $1",
        DB_ARGS(id, given, DB_INT(DEFAULT_WORKERS), DB_INT(DEFAULT_WAVES)), NULL);
    return true;
}

static bool begin_waves(Db *db, const NewMission *mission, const char *id, GError **error)
{
    db_defer(db, "UPDATE chats SET has_waves = true WHERE id = $1", DB_ARGS(mission->chat_id),
             NULL);
    if (!json_get_int(mission->budget, "seconds"))
        db_defer(db, "UPDATE missions SET max_seconds = $2 * 60 WHERE id = $1",
                 DB_ARGS(id, DB_INT(DEFAULT_WAVE_MINUTES)), NULL);
    return mission_set_waves(db, id, mission->waves, error);
}

static void hint_owner(const PGresult *rows)
{
    hint_now("mission", row_text(rows, 0, "owner_id"), row_text(rows, 0, "id"));
}

void mission_note(Db *db, const char *id, const char *kind, const char *text)
{
    Id milestone = id_new();
    db_defer(db,
             "INSERT INTO milestones (id, mission_id, kind, text) VALUES ($1, $2, $3, $4)"
             " RETURNING mission_id AS id, (SELECT owner_id FROM missions WHERE id = $2)",
             DB_ARGS(milestone.text, id, kind, text), hint_owner);
}

bool mission_has_cap(const json_t *budget)
{
    static const char *const caps[] = { "usd", "tokens", "turns", "seconds" };
    for (size_t i = 0; i < G_N_ELEMENTS(caps); i++)
        if (json_is_number(json_object_get(budget, caps[i])))
            return true;
    return false;
}

static bool check_room(Db *db, const NewMission *mission, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "SELECT count(*) FILTER (WHERE owner_id = $1) AS n_open, bool_or(chat_id = $2) AS is_taken,"
        " EXISTS (TABLE emergency_stop) AS is_stopped FROM missions"
        " WHERE (owner_id = $1 OR chat_id = $2) AND status IN ('draft', 'running', 'paused')",
        DB_ARGS(mission->owner_id, mission->chat_id), error);
    if (!rows)
        return false;
    if (row_bool(rows, 0, "is_taken"))
        return fail(error, APP_ERROR_CONFLICT,
                    "This chat has a mission already. Cancel that first, with /goal stop.");
    if (row_bool(rows, 0, "is_stopped") && !mission->draft)
        return fail(error, APP_ERROR_CONFLICT,
                    "No mission can start until an admin lifts the emergency stop.");
    return row_int(rows, 0, "n_open") < MAX_OPEN_EACH ||
           fail(error, APP_ERROR_TOO_MANY,
                "A person may have at most %d missions that have not ended.", MAX_OPEN_EACH);
}

bool mission_create(Db *db, const NewMission *mission, Id *id, GError **error)
{
    if (text_is_blank(mission->goal) || g_utf8_strlen(mission->goal, -1) > MAX_GOAL_CHARS)
        return fail(error, APP_ERROR_INVALID,
                    "A goal needs some words, and may have at most 20,000 characters.");
    if (!check_room(db, mission, error))
        return false;

    *id = id_new();
    g_autofree char *title = text_summary(mission->title ?: mission->goal, TITLE_CHARS);
    db_defer(
        db,
        "INSERT INTO missions (id, owner_id, chat_id, conversation_id, title, goal, criteria,"
        " check_command, report_seconds, report_at, status) VALUES ($1, $2, $3, $4, $5, $6, $7, $8,"
        " nullif($9::integer, 0), now() + nullif($9, 0) * interval '1 s', $10)",
        DB_ARGS(id->text, mission->owner_id, mission->chat_id, mission->conversation_id, title,
                mission->goal, mission->criteria ?: "", mission->check_command ?: "",
                DB_INT(mission->report_seconds), mission->draft ? "draft" : "running"),
        NULL);
    chat_note_mission(db, mission->chat_id, title);
    if (!mission->draft)
        mission_note(db, id->text, "status", "Started.");

    if (mission_has_cap(mission->budget))
        store_caps(db, id->text, mission->budget);
    else
        store_default_caps(db, id->text);
    return !json_is_object(mission->waves) || begin_waves(db, mission, id->text, error);
}
