#include "tests/unit/model_fake.h"

/* Each model is expected as its id, two sizes and three prices. */
static void check(const Fake *fake, const char *expected)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *models = model_discover(&fake->endpoint, &error);
    g_assert_no_error(error);

    json_auto_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(models); i++) {
        json_t *model = json_array_get(models, i);
        json_array_append_new(rows, json_pack("[OOOOOO]", json_object_get(model, "id"),
                                              json_object_get(model, "context_tokens"),
                                              json_object_get(model, "max_output_tokens"),
                                              json_object_get(model, "input_usd_per_mtok"),
                                              json_object_get(model, "output_usd_per_mtok"),
                                              json_object_get(model, "cached_usd_per_mtok")));
    }
    assert_json(rows, expected);
}

static void test_lists_chat_models_known_ones_first(void)
{
    g_autoptr(Fake) fake =
        FAKE("openai",
             FAKE_OK "{'data':[{'id':'watts-1'},{'id':'text-embedding-3'},{'id':'gpt-4o-mini-tts'},"
                     "{'id':'whisper-1'},{'id':'gpt-5.5'},{'id':'watts-1'},{},"
                     "{'id':'x','capabilities':{'completion_chat':false}}]}");
    check(fake, "[['gpt-5.5',1050000,128000,5.0,30.0,0.5],['watts-1',null,null,null,null,null]]");
    fake_expect(fake, "GET /base/models ", NULL);
}

static void test_listed_sizes_and_prices_are_taken(void)
{
    g_autoptr(Fake) router =
        FAKE("openrouter", FAKE_OK
             "{'data':[{'id':'a','context_length':9,'top_provider':{'max_completion_tokens':4},"
             "'pricing':{'prompt':'0.000003','completion':'0'}},{'id':'auto',"
             "'pricing':{'prompt':'-1','completion':'-1'}},{'id':'p',"
             "'architecture':{'output_modalities':['image']}}]}");
    check(router, "[['a',9,4,3.0,0.0,null],['auto',null,null,null,null,null]]");

    g_autoptr(Fake) together = FAKE(
        "together", FAKE_OK
        "[{'id':'a','type':'chat','pricing':{'input':0.2,'output':0}},{'id':'b','type':'rerank'}]");
    check(together, "[['a',null,null,0.2,null,null]]");

    g_autoptr(Fake) nebius =
        FAKE("nebius", FAKE_OK
             "{'data':[{'id':'a','context_length':9,'architecture':{'modality':'text+image->text'},"
             "'pricing':{'prompt':'0.000003','completion':'0'}},{'id':'bge',"
             "'architecture':{'modality':'text->embedding'}}]}");
    check(nebius, "[['a',9,null,3.0,null,null]]");
    fake_expect(nebius, "GET /base/models?verbose=true ", NULL);

    g_autoptr(Fake) unknown_units =
        FAKE("openai-compatible",
             FAKE_OK "{'data':[{'id':'models/a','max_model_len':8,'pricing':{'prompt':2}}]}");
    check(unknown_units, "[['models/a',8,null,null,null,null]]");

    g_autoptr(Fake) google = FAKE("google", FAKE_OK "{'data':[{'id':'models/a'}]}");
    check(google, "[['a',null,null,null,null,null]]");
}

static void test_pages_are_followed(void)
{
    g_autoptr(Fake) fake = FAKE(
        "anthropic",
        FAKE_OK
        "{'data':[{'id':'a&b','max_input_tokens':7,'max_tokens':3}],'has_more':true,'last_id':'a&b'}",
        FAKE_OK "{'data':[{'id':'c'}],'has_more':false,'last_id':'c'}");
    check(fake, "[['a&b',7,3,null,null,null],['c',null,null,null,null,null]]");
    fake_expect(fake, "GET /base/v1/models ", NULL);
    fake_expect(fake, "GET /base/v1/models?after_id=a%26b ", NULL);
}

static void test_a_server_may_have_none(void)
{
    g_autoptr(Fake) fake = FAKE("ollama", FAKE_OK "{'data':null}");
    check(fake, "[]");
}

static void test_the_script_needs_no_server(void)
{
    check(&(Fake){ .endpoint.preset = preset_find("scripted") },
          "[['scripted',128000,null,0.0,0.0,0.0]]");
}

static void test_failures_name_the_cause(void)
{
    g_autoptr(Fake) fake = FAKE("vllm", "401 No\r\n\r\n{'data':[]}", FAKE_OK "<html>Home");
    for (const char *const *cause = (const char *[]){ "API key", "ends in /v1", NULL }; *cause;
         cause++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(model_discover(&fake->endpoint, &error));
        assert_outcome(error, MODEL_ERROR_REFUSED);
        assert_mentions(error->message, *cause);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/discover/lists-chat-models-known-ones-first",
                    test_lists_chat_models_known_ones_first);
    g_test_add_func("/discover/listed-sizes-and-prices-are-taken",
                    test_listed_sizes_and_prices_are_taken);
    g_test_add_func("/discover/pages-are-followed", test_pages_are_followed);
    g_test_add_func("/discover/a-server-may-have-none", test_a_server_may_have_none);
    g_test_add_func("/discover/the-script-needs-no-server", test_the_script_needs_no_server);
    g_test_add_func("/discover/failures-name-the-cause", test_failures_name_the_cause);
    return g_test_run();
}
