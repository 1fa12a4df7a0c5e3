#include "common/preset.h"

#include <glib.h>

static void check_models(const Preset *preset)
{
    for (const PresetModel *model = preset->models; model && model->id; model++) {
        g_assert_true(preset_find_model(preset, model->id) == model);
        g_assert_cmpint(model->input_price < 0, ==, model->output_price < 0);
        g_assert_cmpfloat(model->cached_price, <=, model->input_price);
        g_assert_cmpint(model->max_output_tokens, <=, model->context_tokens);
        g_assert_true(preset->local || model->input_price != 0);
    }
}

static void test_rows_are_consistent(void)
{
    for (const Preset *preset = presets; preset < presets + n_presets; preset++) {
        g_assert_true(preset_find(preset->kind) == preset);
        g_assert_nonnull(preset->label);
        g_assert_true(g_str_has_suffix(preset->hint, "."));
        check_models(preset);
        if (!preset->base_url)
            continue;
        g_assert_false(g_str_has_suffix(preset->base_url, "/"));
        if (!preset->local) {
            g_assert_true(g_str_has_prefix(preset->base_url, "https://"));
            g_assert_true(preset->key_url && preset->key_variable && preset->models);
        }
    }
    g_assert_null(preset_find("no-such-kind"));
}

static void test_only_dated_snapshots_share_a_row(void)
{
    const Preset *openai = preset_find("openai");
    g_assert_cmpstr(preset_find_model(openai, "gpt-5.4-2026-03-05")->id, ==, "gpt-5.4");
    g_assert_cmpstr(preset_find_model(openai, "gpt-5.4-mini")->id, ==, "gpt-5.4-mini");
    g_assert_null(preset_find_model(openai, "gpt-5.4-pro"));
    g_assert_null(preset_find_model(openai, "gpt-5"));

    const Preset *anthropic = preset_find("anthropic");
    g_assert_cmpstr(preset_find_model(anthropic, "claude-haiku-4-5-20251001")->id, ==,
                    "claude-haiku-4-5");
    g_assert_null(preset_find_model(anthropic, "claude-sonnet-5-9"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/preset/rows-are-consistent", test_rows_are_consistent);
    g_test_add_func("/preset/only-dated-snapshots-share-a-row",
                    test_only_dated_snapshots_share_a_row);
    return g_test_run();
}
