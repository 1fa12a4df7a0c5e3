/* outline.c - Says each step of a plan in a line. */
#include "common/text.h"
#include "services/missions/workflows/plan.h"

enum { SUMMARY_CHARS = 120 };

static char *describe_test(const char *lead, const json_t *step)
{
    const json_t *test = json_object_get(step, "test");
    g_autofree char *comparison =
        g_strdelimit(g_strdup(json_get_text(test, "comparison")), "_", ' ');
    return g_strdup_printf("%s %s %s “%s”", lead, json_get_text(test, "of"), comparison,
                           json_get_text(test, "text"));
}

static char *describe(const json_t *step)
{
    if (step_is(step, "branch"))
        return describe_test("If", step);
    if (step_is(step, "repeat") && json_object_get(step, "test"))
        return describe_test("Until", step);
    if (step_is(step, "repeat"))
        return g_strdup_printf("Rounds: %d", (int)json_get_int(step, "max"));
    if (step_is(step, "for_each"))
        return g_strconcat("For each in ", json_get_text(step, "of") ?: "a list", NULL);
    return g_strdup(json_get_text(step, "text")
                        ?: (step_is(step, "parallel") ? "Side by side" : "In order"));
}

json_t *plan_outline(const json_t *plan)
{
    json_t *outline = json_array();
    const char *id = NULL;
    const json_t *step = NULL;
    json_object_foreach (json_object_get(plan, "steps"), id, step) {
        if (!*id)
            continue;
        const char *parent = json_get_text(step, "parent");
        g_autofree char *whole = describe(step);
        g_autofree char *summary = text_summary(whole, SUMMARY_CHARS);
        json_array_append_new(outline, json_pack("{s:s, s:s, s:s?, s:b, s:s, s:s?}", "id", id,
                                                 "kind", json_get_text(step, "kind"), "parent",
                                                 *parent ? parent : NULL, "in_else",
                                                 json_get_bool(step, "in_else"), "summary", summary,
                                                 "check", json_get_text(step, "check")));
    }
    return outline;
}
