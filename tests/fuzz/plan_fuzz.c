/* Any text gives an error, or steps whose titles a task can have. */
#include "common/text.h"
#include "services/missions/plans/steps.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const splits[] = { "auto", "items", "headings" };
    g_autofree char *plan = text_from_bytes((const char *)bytes, length);
    g_autoptr(GError) error = NULL;
    json_auto_t *steps = steps_find(plan, splits[length % G_N_ELEMENTS(splits)], &error);
    g_assert_true((json_array_size(steps) > 0) != (error != NULL));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *title = json_get_text(json_array_get(steps, i), "title");
        g_assert_false(text_is_blank(title) || strchr(title, '\n'));
        g_assert_cmpint(g_utf8_strlen(title, -1), <=, 200);
    }
    return 0;
}
