/* The pure parts of the agent loop: loop detection, pairing, boundaries and default policies. */
#include "services/chat/tools/gate.h"
#include "services/chat/turn/boundary.h"
#include "services/chat/turn/circles.h"
#include "services/chat/turn/pairing.h"

enum { N_SEEDS = 300 };

/* Each word is a call: its tool's letter, its arguments' letter, then its result. A result that
 * starts with ! is an error, tool p polls, and a word that starts with + is in the step before. */
static char judge(const char *script)
{
    g_auto(GStrv) words = g_strsplit(script, " ", -1);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(64);
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(Footprint));
    int64_t step = 0;
    for (char **at = words; *at; at++) {
        const char *word = *at + (**at == '+');
        step += **at != '+';
        const Footprint call = {
            .step = step,
            .tool = g_string_chunk_insert_len(texts, word, 1),
            .call_hash = g_string_chunk_insert_len(texts, word, 2),
            .result_hash = word + 2,
            .is_error = word[2] == '!',
            .polls = word[0] == 'p',
        };
        g_array_append_val(calls, call);
    }
    const Circling circling = circles_judge((const Footprint *)calls->data, calls->len);
    if (circling.stops)
        return 'S';
    return circling.pattern ? 'W' : '.';
}

/* The verdict after each word: nothing, a Warning or a Stop. */
static void check_verdicts(const char *script, const char *expected)
{
    g_autoptr(GString) verdicts = g_string_new(NULL);
    for (size_t end = 1; end <= strlen(script); end++) {
        g_autofree char *so_far = g_strndup(script, end);
        if (!script[end] || (script[end] == ' ' && script[end + 1] != '+'))
            g_string_append_c(verdicts, judge(so_far));
    }
    g_assert_cmpstr(verdicts->str, ==, expected);
}

static void test_each_kind_of_circle_is_warned_of_and_then_stopped(void)
{
    check_verdicts("aa1 aa1 aa1 aa1 aa1 aa1", "..WWWS");
    check_verdicts("pa1 pa1 pa1 pa1 pa1 pa1 pa1 pa1", "...WWWWS");
    check_verdicts("aa1 ba2 aa1 ba2 aa1 ba2 aa1 ba2 aa1 ba2", "....WWWWWS");
    check_verdicts("aa!1 bb!2 cc3 dd!4 ee!5 ff!6", "....WS");
    check_verdicts("aa1 bb1 cc1 dd1 ee1 ff1 gg1 hh1", ".....WWS");
    check_verdicts("aa1 aa2 aa3 aa4 aa5 aa6 aa7 aa8 aa9 aaA aaB aaC aaD aaE aaF",
                   "...........WWWS");
    check_verdicts(
        "xa1 +xb2 +xc3 aa1 ab2 ac3 ad1 ae2 af3 ag1 ah2 ai3 aj1 ak2 al3 am1 an2 ao3 ap1 aq2 ar3 "
        "as1 at2 au3 av1 aw2 ax3 ay1",
        "............WWWWWWWWWWWWWS");
}

static void test_progress_is_left_alone(void)
{
    check_verdicts("ta1 ea2 ta3 eb4 ta5 ec6 ta7 ed8 ta9", ".........");
    check_verdicts("aaa abb acc add aee aff agg ahh aii ajj akk all amm", ".............");
    check_verdicts("pa1 pa2 pa3 pa4 pa5", ".....");
    check_verdicts("raa +rbb +rcc +rdd +ree +rff +rgg +rhh +rii +rjj +rkk +rll +rmm", ".");
}

static void test_the_model_reads_a_warning_before_it_is_stopped(void)
{
    check_verdicts("aa!1 +ab!2 +ac!3 +ad!4 +ae!5 +af!6 ag!7", "WS");
}

static void check_paired(const GArray *messages)
{
    const json_t *calls = NULL;
    size_t n_answered = 0;
    for (size_t i = 0; i < messages->len; i++) {
        const PromptMessage *message = &g_array_index(messages, PromptMessage, i);
        if (message->role == PROMPT_TOOL) {
            g_assert_cmpstr(message->call_id, ==,
                            json_get_text(json_array_get(calls, n_answered), "id"));
            n_answered++;
        } else {
            g_assert_cmpuint(n_answered, ==, json_array_size(calls));
            calls = message->tool_calls;
            n_answered = 0;
        }
    }
    g_assert_cmpuint(n_answered, ==, json_array_size(calls));
}

static void test_any_history_comes_out_paired(void)
{
    static const char *const ids[] = { "a", "b", "c" };
    json_auto_t *calls = json_pack("[{s:s}, {s:s}]", "id", "a", "id", "b");

    for (guint32 seed = 1; seed <= N_SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        PromptMessage messages[12];
        for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
            PromptRole role = (PromptRole)g_rand_int_range(random, PROMPT_USER, PROMPT_TOOL + 1);
            messages[i] = (PromptMessage){
                .role = role,
                .tool_calls = role == PROMPT_ASSISTANT && g_rand_boolean(random) ? calls : NULL,
                .call_id = role == PROMPT_TOOL ? ids[g_rand_int_range(random, 0, 3)] : NULL,
            };
        }
        g_autoptr(GArray) paired = g_array_new(false, false, sizeof(PromptMessage));
        pairing_copy(messages, G_N_ELEMENTS(messages), paired);
        check_paired(paired);
    }
}

static void test_real_results_are_kept_and_missing_ones_say_so(void)
{
    json_auto_t *calls = json_pack("[{s:s}, {s:s}]", "id", "a", "id", "b");
    const PromptMessage messages[] = {
        { .role = PROMPT_ASSISTANT, .tool_calls = calls },
        { .role = PROMPT_TOOL, .call_id = "a", .text = "done" },
    };
    g_autoptr(GArray) paired = g_array_new(false, false, sizeof(PromptMessage));
    pairing_copy(messages, G_N_ELEMENTS(messages), paired);
    g_assert_cmpstr(g_array_index(paired, PromptMessage, 1).text, ==, "done");
    g_assert_cmpstr(g_array_index(paired, PromptMessage, 2).text, ==, OUTCOME_UNKNOWN);
}

static void test_a_memory_write_ends_only_a_step_that_needs_nothing_more(void)
{
    const Tool save = { .boundary = BOUNDARY_MEMORY_WRITE };
    const Tool other = { .boundary = BOUNDARY_NONE };

    Boundaries saved = { 0 };
    boundaries_add(&saved, &save, true);
    g_assert_true(boundaries_end_turn(&saved, true));
    g_assert_false(boundaries_end_turn(&saved, false));

    Boundaries mixed = saved;
    boundaries_add(&mixed, &other, true);
    g_assert_false(boundaries_end_turn(&mixed, true));

    Boundaries failed = { 0 };
    boundaries_add(&failed, &save, false);
    g_assert_false(boundaries_end_turn(&failed, true));
}

static void test_what_can_change_things_outside_asks(void)
{
    const ToolEntry shell = {
        .tool = { .name = "shell", .effect = TOOL_SANDBOXED, .uses_network = true }
    };
    const ToolEntry post = { .tool = { .name = "post", .effect = TOOL_OUTSIDE } };
    json_auto_t *chosen = json_pack("{s:s, s:s}", "shell", "off", "post", "allow");
    const Policies defaults = { 0 };
    const Policies policies = { .chosen = chosen };

    g_assert_cmpint(policy_of(&shell, &defaults, false), ==, POLICY_ALLOW);
    g_assert_cmpint(policy_of(&shell, &defaults, true), ==, POLICY_ASK);
    g_assert_cmpint(policy_of(&post, &defaults, false), ==, POLICY_ASK);
    g_assert_cmpint(policy_of(&shell, &policies, false), ==, POLICY_OFF);
    g_assert_cmpint(policy_of(&post, &policies, false), ==, POLICY_ALLOW);
}

static void test_a_servers_tools_are_held_to_the_setting(void)
{
    const ToolEntry send = { .tool = { .name = "mcp_mail_send", .effect = TOOL_OUTSIDE } };
    json_auto_t *chosen = json_pack("{s:s}", "mcp_mail_*", "allow");
    const Policies own = { .chosen = chosen };
    const Policies borrowed = { .chosen = chosen, .is_borrowed = true };
    const Policies checking = { .chosen = chosen, .origin = ORIGIN_CHECK };

    g_assert_cmpint(policy_of(&send, &own, false), ==, POLICY_ALLOW);
    g_assert_cmpint(policy_of(&send, &borrowed, false), ==, POLICY_ASK);
    g_assert_cmpint(policy_of(&send, &checking, false), ==, POLICY_OFF);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/loop/each-kind-of-circle-is-warned-of-and-then-stopped",
                    test_each_kind_of_circle_is_warned_of_and_then_stopped);
    g_test_add_func("/loop/progress-is-left-alone", test_progress_is_left_alone);
    g_test_add_func("/loop/the-model-reads-a-warning-before-it-is-stopped",
                    test_the_model_reads_a_warning_before_it_is_stopped);
    g_test_add_func("/loop/any-history-comes-out-paired", test_any_history_comes_out_paired);
    g_test_add_func("/loop/real-results-are-kept-and-missing-ones-say-so",
                    test_real_results_are_kept_and_missing_ones_say_so);
    g_test_add_func("/loop/a-memory-write-ends-only-a-step-that-needs-nothing-more",
                    test_a_memory_write_ends_only_a_step_that_needs_nothing_more);
    g_test_add_func("/loop/what-can-change-things-outside-asks",
                    test_what_can_change_things_outside_asks);
    g_test_add_func("/loop/a-servers-tools-are-held-to-the-setting",
                    test_a_servers_tools_are_held_to_the_setting);
    return g_test_run();
}
