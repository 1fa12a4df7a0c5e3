#include "common/schedule/schedule.h"

#include "common/hint.h"
#include "common/schedule/alarm.h"
#include "common/text.h"

enum { NAME_CHARS = 60 };

bool schedule_timing(const PGresult *rows, int row, Timing *timing, GError **error)
{
    *timing = (Timing){
        .cron_text = row_text(rows, row, "cron"),
        .every_seconds = row_int(rows, row, "every_seconds"),
        .starts_at = row_int(rows, row, "starts_at"),
        .ends_at = row_int(rows, row, "ends_at"),
        .zone = zone_find(row_text(rows, row, "time_zone"), error),
    };
    return timing->zone &&
           (!timing->cron_text || cron_parse(timing->cron_text, &timing->cron, error));
}

bool schedule_new_timing(Db *db, const char *person_id, Timing *timing, bool *has_zone,
                         GError **error)
{
    g_autoptr(PGresult) person = db_query_one(db, "SELECT time_zone FROM users WHERE id = $1",
                                              DB_ARGS(person_id), "person", error);
    if (!person)
        return false;
    const char *zone = row_text(person, 0, "time_zone");
    *timing = (Timing){ .zone = zone_or_utc(zone) };
    if (has_zone)
        *has_zone = zone != NULL;
    return true;
}

/* A start that passed while the request was on its way still counts. */
bool schedule_first(const Timing *timing, int64_t *due_at, GError **error)
{
    int64_t now = moment_now();
    bool just_started = timing->starts_at > now - LATE_MS;
    *due_at = timing_after(timing, just_started ? timing->starts_at - 1 : now);
    if (*due_at != NEVER)
        return true;

    g_autoptr(GString) today = g_string_new(NULL);
    moment_describe(now, timing->zone, today);
    return fail(error, APP_ERROR_INVALID, "%s It is now %s (%s).",
                timing_repeats(timing) ? "It would never occur before ends_at."
                                       : "That time has passed.",
                today->str, g_time_zone_get_identifier(timing->zone));
}

void schedule_hint(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        hint_now("schedule", row_text(rows, row, "owner_id"), row_text(rows, row, "schedule_id"));
}

void schedule_announce(Db *db, const char *owner_id, const char *id)
{
    alarm_after_commit(db);
    hint_after_commit(db, "schedule", owner_id, id);
}

static bool check_room(Db *db, const NewSchedule *schedule, GError **error)
{
    if (schedule->depth == 0 && g_str_equal(schedule->kind, "schedule"))
        return true;
    db_defer(db, "SELECT pg_advisory_xact_lock(hashtext('covey schedules ' || $1))",
             DB_ARGS(schedule->owner_id), NULL);
    g_autoptr(PGresult) casual = db_query(
        db,
        "SELECT count(*) FROM schedules WHERE owner_id = $1 AND status = 'active' AND (depth > 0 OR kind <> 'schedule')",
        DB_ARGS(schedule->owner_id), error);
    if (casual && row_int(casual, 0, "count") >= MAX_CASUAL_SCHEDULES)
        return fail(
            error, APP_ERROR_TOO_MANY,
            "A person may have at most %d reminders, loops and schedules from agents waiting. Remove some under Schedules.",
            MAX_CASUAL_SCHEDULES);
    return casual != NULL;
}

bool schedule_create(Db *db, const NewSchedule *schedule, Id *id, GError **error)
{
    const Timing *timing = schedule->timing;
    int64_t due_at = 0;
    if (!schedule_first(timing, &due_at, error) || !check_room(db, schedule, error))
        return false;

    *id = id_new();
    g_autofree char *name = schedule->name ? g_strstrip(g_strdup(schedule->name))
                                           : text_summary(schedule->prompt, NAME_CHARS);
    g_autofree char *description = timing_describe(timing);
    db_defer(
        db,
        "INSERT INTO schedules (id, owner_id, kind, name, prompt, depth, chat_id, has_own_chat, agent_id,"
        " project_id, conversation_id, missed, overlap, cron, every_seconds, starts_at, ends_at,"
        " time_zone, description, due_at, next_at, workflow_id)"
        " VALUES ($1, $2, $3, coalesce((SELECT name FROM workflows WHERE id = $20 AND $21), $4),"
        " $5, $6, $7, $7::uuid IS NULL, $8, $9, $10, $11, $12, $13, nullif($14::integer, 0),"
        " from_moment($15), from_moment($16), $17, $18, from_moment($19), from_moment($19), $20)",
        DB_ARGS(id->text, schedule->owner_id, schedule->kind, name, schedule->prompt,
                DB_INT(schedule->depth), schedule->chat_id,
                schedule->chat_id ? NULL : schedule->agent_id, schedule->project_id,
                schedule->conversation_id, schedule->missed ?: "merge", schedule->overlap ?: "skip",
                timing->cron_text, DB_INT(timing->every_seconds), DB_MOMENT(timing->starts_at),
                DB_MOMENT(timing->ends_at), g_time_zone_get_identifier(timing->zone), description,
                DB_INT(due_at), schedule->workflow_id, DB_BOOL(!schedule->name)),
        NULL);
    schedule_announce(db, schedule->owner_id, id->text);
    return true;
}
