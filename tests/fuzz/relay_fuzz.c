/* The model relay's parsers. The bytes are read as a program's request, and as a response. */
#include "services/chat/relay/order.h"
#include "services/chat/relay/tally.h"
#include "services/chat/relay/veil.h"
#include "services/sandbox/relay/message.h"

#define BASE_URL "https://provider.example/v1beta/openai"
#define KEY "sk-sk-0123456789"

static bool read_in_steps(Message *message, const char *bytes, size_t size, size_t step)
{
    g_autoptr(GString) unread = g_string_new(NULL);
    for (size_t at = 0; at < size && !message->is_whole; at += step)
        if (!message_feed(message,
                          g_string_append_len(unread, bytes + at, (gssize)MIN(step, size - at)),
                          NULL))
            return false;
    return message->is_whole;
}

/* What is let by goes to the provider, for the one model, and takes the limit that it is given. */
static void check_order(const char *kind, const json_t *head, GBytes *body)
{
    const Endpoint endpoint = { preset_find(kind), .base_url = BASE_URL };
    g_auto(Order) order = { 0 };
    g_autoptr(GError) error = NULL;
    if (!order_read(&order, &endpoint, "m", 200000, head, body, &error)) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        return;
    }
    if (!order.route)
        return;
    g_assert_true(g_str_has_prefix(order.url, "https://provider.example/v1beta/"));
    g_assert_true(json_has_text(order.body, "model", "m") || strstr(order.url, "/models/m:"));
    g_assert_cmpint(order.most_input, >=, order.likely_input);
    order.dialect->set_limit(order.body, 200);
    g_assert_cmpint(order.dialect->read_limit(order.body), ==, 200);
}

static void check_request(const char *bytes, size_t size)
{
    g_auto(Message) whole = { 0 };
    g_auto(Message) cut = { 0 };
    bool is_whole = read_in_steps(&whole, bytes, size, size);
    g_assert_true(is_whole == read_in_steps(&cut, bytes, size, size % 7 + 1));
    if (!is_whole)
        return;
    g_assert_true(json_equal(whole.head, cut.head) && g_string_equal(whole.body, cut.body));

    g_autoptr(GBytes) body = g_bytes_new(whole.body->str, whole.body->len);
    check_order("anthropic", whole.head, body);
    check_order("openai", whole.head, body);
    check_order("google", whole.head, body);
}

static Tokens count_in_steps(const Dialect *dialect, const char *bytes, size_t size, size_t step)
{
    g_autoptr(Tally) tally = tally_new(dialect, size == 0 || *bytes != '{');
    for (size_t at = 0; at < size; at += step)
        tally_feed(tally, bytes + at, MIN(step, size - at));
    Tokens tokens;
    tally_finish(tally, &tokens);
    return tokens;
}

static void check_counts(const Dialect *dialect, const char *bytes, size_t size)
{
    const Tokens whole = count_in_steps(dialect, bytes, size, size);
    const Tokens cut = count_in_steps(dialect, bytes, size, size % 7 + 1);
    g_assert_cmpmem(&whole, sizeof whole, &cut, sizeof cut);
    g_assert_true(whole.input >= 0 && whole.output >= 0);
}

static void check_veil(const char *bytes, size_t size, size_t step)
{
    g_autoptr(GString) held = g_string_new(NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t at = 0; at < size; at += step) {
        size_t ready =
            veil_apply(KEY, g_string_append_len(held, bytes + at, (gssize)MIN(step, size - at)));
        g_string_append_len(out, held->str, (gssize)ready);
        g_string_erase(held, 0, (gssize)ready);
    }
    g_string_append_len(out, held->str, (gssize)held->len);
    g_assert_cmpuint(out->len, ==, size);
    g_assert_null(memmem(out->str, out->len, KEY, strlen(KEY)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    check_request(bytes, size);
    check_counts(&dialect_anthropic, bytes, size);
    check_counts(&dialect_completions, bytes, size);
    check_counts(&dialect_responses, bytes, size);
    check_counts(&dialect_gemini, bytes, size);
    check_veil(bytes, size, size % 7 + 1);
    return 0;
}
