#include "services/storage/health/stuck.h"

const Shape stuck_shape = {
    .name = "StuckWork",
    .fields = FIELDS({ "kind", FIELD_TEXT, .about = "Which work." },
                     { "count", FIELD_INTEGER, .about = "How much of it." },
                     { "since", FIELD_TIME, .about = "From when the oldest has waited." },
                     { "example_id", FIELD_ID,
                       .about = "The oldest, or its connector, to look for in the logs." },
                     { "summary", FIELD_TEXT, .about = "What is wrong." },
                     { "advice", FIELD_TEXT, .about = "What to do." }),
};

/* Each query gives the id and the time of everything that is stuck. */
#define TALLY(query)                                                                               \
    "SELECT count(*), min(since) AS since, (array_agg(id ORDER BY since))[1] AS example_id"        \
    " FROM (" query ") stuck (id, since)"

static const struct {
    const char *kind;
    const char *sql;
    const char *summary;
    const char *advice;
} kinds[] = {
    { "untaken runs",
      TALLY(
          "SELECT id, created_at FROM runs r WHERE finished_at IS NULL AND status = 'queued'"
          " AND deadline IS NOT NULL AND greatest(created_at, started_at, (SELECT finished_at"
          "  FROM runs WHERE chat_id = r.chat_id AND turn < r.turn ORDER BY turn DESC LIMIT 1),"
          "  (SELECT created_at FROM messages WHERE chat_id = r.chat_id ORDER BY version DESC LIMIT 1))"
          "  < now() - interval '1 minute'"),
      "Runs have waited over a minute for a worker.",
      "If the chat service is down, start it. If it is busy, raise COVEY_MAX_RUNS or add a copy." },
    { "abandoned runs",
      TALLY("SELECT id, deadline FROM runs WHERE finished_at IS NULL AND status <> 'queued'"
            " AND deadline < now() - interval '1 minute'"),
      "Runs have lost their worker or overslept, and nothing has recovered them.",
      "The scheduler service does that: start it, or read its log." },
    { "unread events",
      TALLY(
          "SELECT k.id, i.created_at FROM inbox i JOIN connectors k ON k.id = i.connector_id"
          " WHERE i.event IS NOT NULL AND k.enabled AND i.created_at < now() - interval '5 minutes'"),
      "Messages from chat platforms have waited over five minutes to be read.",
      "See that the connectors service runs. The connector's page names any problem of its own." },
    { "late deliveries",
      TALLY(
          "SELECT k.id, d.created_at FROM deliveries d JOIN connectors k ON k.id = d.connector_id"
          " WHERE d.status = 'pending' AND k.enabled AND d.created_at < now() - interval '10 minutes'"),
      "Replies or events have waited over ten minutes to go out.",
      "The page of their connector or subscription gives the reason, such as a revoked token. Covey "
      "keeps trying for a day." },
    { "late schedules",
      TALLY(
          "SELECT id, next_at FROM schedules WHERE next_at < now() - interval '5 minutes'"
          " UNION ALL SELECT id, next_at FROM heartbeats WHERE next_at < now() - interval '5 minutes'"),
      "Schedules or heartbeats are over five minutes late.",
      "Start the scheduler service, or read its log." },
    { "stalled missions",
      TALLY("SELECT m.id, since FROM missions m LEFT JOIN runs r ON r.id = m.run_id,"
            " greatest(m.next_at, m.changed_at, m.deadline, r.finished_at) since"
            " WHERE m.status = 'running' AND (r.id IS NULL OR r.finished_at IS NOT NULL)"
            " AND NOT is_waiting_for_wave(m) AND since < now() - interval '5 minutes'"),
      "Missions have waited over five minutes for their next step.",
      "Start the missions service, or read its log." },
    { "stalled graphs",
      TALLY(
          "SELECT id, min(since) FROM (SELECT id, due_at AS since FROM graphs WHERE due_at <= now()"
          " UNION ALL SELECT graph_id, (SELECT finished_at FROM runs WHERE id = n.run_id)"
          "  FROM nodes n WHERE status = 'running'"
          " UNION ALL SELECT graph_id, deadline FROM nodes WHERE status = 'checking') due"
          " WHERE since < now() - interval '5 minutes' AND NOT EXISTS (TABLE emergency_stop)"
          " GROUP BY id"),
      "Workers, tasks, swarms, rooms or workflows have waited over five minutes for their next step.",
      "Start the missions service, or read its log." },
    { "undeleted folders",
      TALLY(
          "SELECT id, created_at FROM discarded_folders WHERE created_at < now() - interval '1 hour'"),
      "The files of deleted chats or projects are still on the disk after an hour.",
      "They go once the sandbox and the scheduler both run. The scheduler's log gives the reason." },
};

json_t *stuck_count(Db *db, GError **error)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        json_auto_t *tally = db_query_record(db, kinds[i].sql, DB_NO_ARGS, "tally", error);
        if (!tally)
            return NULL;
        json_t *record = json_pack("{s:s}", "kind", kinds[i].kind);
        json_object_update(record, tally);
        json_object_set_new(record, "summary", json_string(kinds[i].summary));
        json_object_set_new(record, "advice", json_string(kinds[i].advice));
        json_array_append_new(list, record);
    }
    return g_steal_pointer(&list);
}

json_t *stuck_find(Db *db, GError **error)
{
    json_t *list = stuck_count(db, error);
    for (size_t i = json_array_size(list); i > 0; i--)
        if (json_get_int(json_array_get(list, i - 1), "count") == 0)
            json_array_remove(list, i - 1);
    return list;
}
