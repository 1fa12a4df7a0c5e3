/* Any text is refused as a definition or gives a plan that holds together, and is safe as a value.
 */
#include "common/text.h"
#include "services/missions/workflows/plan.h"

static void check_plan(const char *text)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *plan = plan_compile(text, &error);
    g_assert_true((plan == NULL) == (error != NULL));
    if (!plan)
        return;

    json_t *steps = json_object_get(plan, "steps");
    json_auto_t *outline = plan_outline(plan);
    g_assert_cmpuint(json_array_size(outline), ==, json_object_size(steps) - 1);
    g_assert_cmpuint(json_array_size(outline), <=, MAX_WRITTEN_STEPS);
    const char *id = NULL;
    const json_t *step = NULL;
    json_object_foreach (steps, id, step) {
        const char *next = json_get_text(step, "next");
        g_assert_true(!next || json_has_text(json_object_get(steps, next), "parent",
                                             json_get_text(step, "parent")));
        g_assert_true(json_get_text(step, "text") || step_id_at(step, "steps", 0));
    }
}

static bool put_back(const char *reference, GString *out, void *data G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED)
{
    g_assert_true(reference_is_valid(reference));
    g_string_append_printf(out, "{{%s}}", reference);
    return true;
}

static void check_value(const char *text)
{
    g_autoptr(GString) filled = g_string_new(NULL);
    if (template_fill(text, put_back, NULL, filled, NULL) && !strpbrk(text, " \\"))
        g_assert_cmpstr(filled->str, ==, text);

    json_auto_t *items = value_items(text, NULL);
    g_assert_cmpuint(json_array_size(items), <=, MAX_ITEMS);
    g_free(value_field(text, "0.a.1"));
    for (const char *const *comparison = comparisons; *comparison; comparison++)
        g_assert_true(value_passes(text, *comparison, text));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = text_from_bytes((const char *)bytes, length);
    check_plan(text);
    check_value(text);
    return 0;
}
