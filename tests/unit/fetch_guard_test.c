#include "services/chat/tools/fetch_guard.h"

/* A backend's question is not held to the tool's schema. */
static void test_a_call_without_an_address_asks(void)
{
    json_t *arguments[] = { NULL, json_object(), json_pack("{s:i}", "url", 7) };
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++) {
        bool must_ask = false;
        g_assert_true(fetch_guard_check(&(ToolCall){ .arguments = arguments[i] }, &must_ask, NULL));
        g_assert_true(must_ask);
        json_decref(arguments[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fetch-guard/a-call-without-an-address-asks",
                    test_a_call_without_an_address_asks);
    return g_test_run();
}
