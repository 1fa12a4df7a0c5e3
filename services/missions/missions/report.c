#include "services/missions/missions/report.h"

#include "common/money/price.h"
#include "common/text.h"
#include "services/missions/waves/record.h"

#include <math.h>

enum { MILESTONE_CHARS = 300, REPLY_CHARS = 600 };

static const char facts_sql[] =
    "SELECT m.title, m.status, m.reason, m.claim, " USE_COLUMNS ","
    " (SELECT json_build_object('latest', json_agg(text ORDER BY id), 'has_earlier', max(n) > count(*))"
    " FROM (SELECT id, text, count(*) OVER () AS n FROM milestones WHERE mission_id = m.id"
    "  AND (kind = 'progress' OR (kind = 'check' AND m.phase IS NULL))"
    " AND ($2 OR id > (SELECT id FROM reports WHERE mission_id = m.id"
    "   ORDER BY id DESC LIMIT 1) IS NOT FALSE) ORDER BY id DESC LIMIT 20) latest) AS milestones,"
    " (SELECT left(s.text, 2000) FROM messages s JOIN runs r ON r.id = s.run_id WHERE s.chat_id = m.chat_id"
    "  AND r.origin = 'mission' AND r.origin_id = m.id AND s.role = 'assistant' AND s.text <> ''"
    "  ORDER BY s.version DESC LIMIT 1) AS last_reply"
    " FROM missions m WHERE id = $1";

static const char *describe_status(const json_t *facts)
{
    static const char *const words[][2] = {
        { "completed", "is complete" },
        { "failed", "has failed" },
        { "cancelled", "was cancelled" },
        { "budget_exhausted", "has reached a cap" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (json_has_text(facts, "status", words[i][0]))
            return words[i][1];
    return "is running";
}

static void append_amount(GString *text, const char *measure, const json_t *amount)
{
    int64_t number = json_integer_value(amount);
    if (g_str_equal(measure, "usd")) {
        g_autofree char *money = money_format(llround(json_number_value(amount) * NANO_PER_USD));
        g_string_append(text, money);
    } else if (!g_str_equal(measure, "seconds")) {
        g_string_append_printf(text, "%" G_GINT64_FORMAT, number);
    } else if (number < 120) {
        g_string_append_printf(text, "%d s", (int)number);
    } else {
        g_string_append_printf(text, number < 7200 ? "%.0f min" : "%.1f h",
                               (double)number / (number < 7200 ? 60 : 3600));
    }
}

static void append_use(GString *text, const json_t *facts)
{
    static const char *const measures[][2] = {
        { "usd", "Cost" },
        { "tokens", "Tokens" },
        { "turns", "Turns" },
        { "seconds", "Time" },
    };
    const json_t *used = json_object_get(facts, "used");
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        const char *measure = measures[i][0];
        const json_t *cap = json_object_get(json_object_get(facts, "budget"), measure);
        g_string_append_printf(text, "\n- %s: ", measures[i][1]);
        append_amount(text, measure, json_object_get(used, measure));
        if (json_is_number(cap))
            append_amount(g_string_append(text, " of "), measure, cap);
        if (g_str_equal(measure, "usd") && json_get_bool(used, "unpriced"))
            g_string_append(text, ", leaving out a model with no known price");
    }
}

static void append_work(GString *text, const json_t *facts, bool final)
{
    const json_t *found = json_object_get(facts, "milestones");
    const json_t *milestones = json_object_get(found, "latest");
    if (json_array_size(milestones) > 0)
        g_string_append(text, final ? "\n\n**Milestones**\n" : "\n\n**Since the last report**\n");
    if (json_get_bool(found, "has_earlier"))
        g_string_append(text, "\nEarlier ones are on the mission's page.\n");
    for (size_t i = 0; i < json_array_size(milestones); i++) {
        g_autofree char *line =
            text_summary(json_string_value(json_array_get(milestones, i)), MILESTONE_CHARS);
        g_string_append_printf(text, "\n- %s", line);
    }

    const char *reply = json_get_text(facts, "last_reply");
    if (json_has_text(facts, "status", "completed")) {
        g_string_append_printf(text, "\n\n**Result**\n\n%s", json_get_text(facts, "claim"));
    } else if (reply) {
        g_autofree char *line = text_summary(reply, REPLY_CHARS);
        g_string_append_printf(text, "\n\n**The agent last said**\n\n%s", line);
    }
}

static const char *last_word(const json_t *facts, bool final)
{
    if (!final)
        return "IN PROGRESS";
    return json_has_text(facts, "status", "completed") ? "DONE" : "BLOCKED";
}

bool report_make(const Mission *mission, bool final, GError **error)
{
    json_auto_t *facts = db_query_record(mission->db, facts_sql,
                                         DB_ARGS(mission->id, DB_BOOL(final)), "mission", error);
    if (!facts)
        return false;

    const char *reason = json_get_text(facts, "reason");
    g_autofree char *line =
        g_strdup_printf("The mission “%s” %s.%s%s", json_get_text(facts, "title"),
                        describe_status(facts), reason ? " " : "", reason ?: "");
    g_autoptr(GString) text = g_string_new(line);
    append_use(g_string_append_c(text, '\n'), facts);
    if (mission_is_in_waves(mission) && !waves_append_report(mission, text, error))
        return false;
    append_work(text, facts, final);
    if (mission_is_in_waves(mission))
        g_string_append_printf(text, "\n\n%s", last_word(facts, final));

    Id id = id_new();
    db_defer(mission->db,
             "INSERT INTO reports (id, mission_id, text, final) VALUES ($1, $2, $3, $4)",
             DB_ARGS(id.text, mission->id, text->str, DB_BOOL(final)), NULL);
    db_defer(
        mission->db,
        "UPDATE missions SET report_at = now() + report_seconds * interval '1 s' WHERE id = $1" RETURNING_MISSION,
        DB_ARGS(mission->id), mission_announce);
    return mission_tell(mission, line, text->str, error);
}
