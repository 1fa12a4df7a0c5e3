#include "services/missions/plans/steps.h"

/* Between bars; a step that is done has a tick. */
static char *titles_of(const char *plan, const char *split)
{
    json_auto_t *steps = steps_find(plan, split, NULL);
    GString *titles = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        g_string_append_printf(titles, "%s%s%s", i > 0 ? "|" : "",
                               json_get_bool(step, "done") ? "✓" : "",
                               json_get_text(step, "title"));
    }
    return g_string_free(titles, false);
}

static void test_one_plan_in_many_hands(void)
{
    static const char *const plans[] = {
        "1. Add it\n2. Test it",
        "\uFEFF1) Add it.\r\n\r\n\r\n1) Test it:\r\n",
        "1.Add it\r2.Test it",
        "* Add it\n\t* how\n+ Test it",
        "•\tAdd it\n•\xC2\xA0Test it",
        "1. Add it\n- how\n2. Test it\n  - how",
        " 9. Add it\n10. Test it",
        "1. **Add it**\n   In detail.\n2. [Test](a.md) `it`",
        "1. Add\n   it\n2. Test\nit",
        "**1. Add it**\n- how\n\n**2. Test it**\n- how",
        "Step 1: Add it\n\nStep 2 - Test it",
        "# Plan\n## Add it\nHow.\n## Test it ##\n## Risks\nFew.",
        "## 1. Overview\n- a\n## 2. Add it\n- b\n## 3. Test it",
        "## Goal\n- a\n## Plan\n### 🔧 Step 1: Add it\n1. b\n### **Step 2 — Test it**\n- [ ] c",
        "### Task 1: Add it\n- [ ] Step 1: a\n\n**Step 2: b**\n### Task 2: Test it",
        "## 1. Code\n- [ ] 1.1 Add it\n## 2. Tests\n- [ ] 2.1 Test it",
        "## Phase 1: Code\n- Add it\n## Phase 2\n- Test it\n## Acceptance criteria\n- [ ] a",
        "## Design\n1. a\n## IMPLEMENTATION STEPS\n- Add it\n- [ ] Test it\n## Later\n1. b",
        "Goals:\n- a\n\nTODO:\n[ ] Add it\n[] Test it\n\nNotes:\n- b",
        "Context\n-------\n- a\n\nTasks\n-----\n- Add it\n- Test it\n\n* * *\n",
        "---\ntags:\n- a\n---\n- Add it\n```sh\n# b\n- c\n```\n<!--\n- d\n-->\n- Test it\n- ",
        "```markdown\n# Plan\n1. Add it\n   ```\n   1. a\n   ```\n2. Test it\n```\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        g_autofree char *titles = titles_of(plans[i], "auto");
        if (!g_str_equal(titles, "Add it|Test it"))
            g_test_fail_printf("%s\ngives %s", plans[i], titles);
    }
}

static void test_titles_and_splits(void)
{
    static const char *const cases[][3] = {
        { "- [X] a\n- ~~b~~\n- ✅ c\n- [ ] d", "auto", "✓a|✓b|✓c|d" },
        { "- Fix `__init__.py` for C#\n- 2.5 times **faster**\n- *.log to ignore", "auto",
          "Fix __init__.py for C#|2.5 times faster|*.log to ignore" },
        { "## Back\n- a\n## Front\n- b", "headings", "Back|Front" },
        { "## Step 1: x\n- a\n\n1. b\n## Notes\n- c", "items", "a|b" },
        { "- a\n- a", "auto", "a|a" },
        { "| Step |\n|---|\n| a |", "auto", "" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *titles = titles_of(cases[i][0], cases[i][1]);
        g_assert_cmpstr(titles, ==, cases[i][2]);
    }
}

static void test_description_keeps_the_detail(void)
{
    json_auto_t *steps =
        steps_find("## API\n1. Add it\n   - how\n     - deep\n\n   ```\n   1. x\n   ```\n"
                   "2. Test it\n\nThat is all.",
                   "auto", NULL);
    g_assert_cmpstr(json_get_text(json_array_get(steps, 0), "description"), ==,
                    "Add it\n- how\n  - deep\n\n```\n1. x\n```\n\nPart of: API");
    g_assert_cmpstr(json_get_text(json_array_get(steps, 1), "description"), ==,
                    "Test it\n\nPart of: API");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plan/one-plan-in-many-hands", test_one_plan_in_many_hands);
    g_test_add_func("/plan/titles-and-splits", test_titles_and_splits);
    g_test_add_func("/plan/description-keeps-the-detail", test_description_keeps_the_detail);
    return g_test_run();
}
