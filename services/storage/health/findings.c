#include "services/storage/health/findings.h"

#include "common/text.h"

static const char *const state_names[] = {
    [FINDING_OK] = "ok",
    [FINDING_SKIPPED] = "skipped",
    [FINDING_WARNING] = "warning",
    [FINDING_FAILURE] = "failure",
};

const Shape finding_shape = {
    .name = "HealthFinding",
    .fields = FIELDS(
        { "check", FIELD_TEXT, .about = "What was looked at." },
        { "state", FIELD_TEXT, .choices = "ok skipped warning failure", .about = "How it is." },
        { "summary", FIELD_TEXT, .about = "What was found." },
        { "advice", FIELD_TEXT, .nullable = true, .about = "What to do about it." }),
};

Findings findings_begin(json_t *list, const char *check)
{
    return (Findings){ list, check, json_array_size(list) };
}

/* A summary may quote a path or another program, so it may not be text. */
G_GNUC_PRINTF(4, 0)
static void add(Findings *findings, FindingState state, const char *advice, const char *format,
                va_list values)
{
    g_autofree char *bytes = g_strdup_vprintf(format, values);
    g_autofree char *text = text_from_bytes(bytes, strlen(bytes));
    g_autofree char *summary = text_summary(text, G_MAXINT);
    json_array_append_new(findings->list,
                          json_pack("{s:s, s:s, s:s, s:s?}", "check", findings->check, "state",
                                    state_names[state], "summary", summary, "advice", advice));
}

void findings_add(Findings *findings, FindingState state, const char *advice, const char *format,
                  ...)
{
    va_list values;
    va_start(values, format);
    add(findings, state, advice, format, values);
    va_end(values);
}

void findings_conclude(Findings *findings, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (json_array_size(findings->list) == findings->first)
        add(findings, FINDING_OK, NULL, format, values);
    va_end(values);
}

int findings_count(const json_t *list, FindingState state)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        count += json_has_text(json_array_get(list, i), "state", state_names[state]);
    return count;
}
