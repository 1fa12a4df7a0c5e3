#include "common/slots.h"

static void test_limit(void)
{
    Slots slots = { .most = 3 };
    g_assert_true(slots_take(&slots, 2));
    g_assert_false(slots_take(&slots, 2));
    {
        g_autoptr(Slot) last = slot_take(&slots);
        g_autoptr(Slot) refused = slot_take(&slots);
        g_assert_nonnull(last);
        g_assert_null(refused);
    }
    slots_give_back(&slots, 2);
    g_assert_true(slots_take(&slots, 3));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slots/limit", test_limit);
    return g_test_run();
}
