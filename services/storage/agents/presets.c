#include "services/storage/agents/presets.h"

#include "common/api/page.h"
#include "common/endpoint.h"
#include "services/storage/operations.h"

static const Shape preset_shape = {
    .name = "Preset",
    .columns = "kind label format base_url env_key",
    .fields = FIELDS(
        { "kind", FIELD_TEXT, .about = "What to give as a provider's kind." },
        { "label", FIELD_TEXT, .about = "Its name." },
        { "hint", FIELD_TEXT, .about = "A sentence to help choose." },
        { "format", FIELD_TEXT, .choices = "chat responses anthropic scripted login",
          .about = "The API that it speaks." },
        { "base_url", FIELD_TEXT, .nullable = true, .about = "Its usual address." },
        { "key_url", FIELD_TEXT, .nullable = true, .about = "Where keys are issued." },
        { "needs_key", FIELD_BOOLEAN, .about = "Whether it works only with a key." },
        { "local", FIELD_BOOLEAN, .about = "Whether it runs on your own machines, at no charge." },
        { "env_key", FIELD_TEXT, .nullable = true,
          .about = "For admins, the server's variable that holds a key for it." },
        { "models", FIELD_RECORD, .shape = &model_shape, .list = true,
          .about = "Well-known models, the default first." }),
};

json_t *presets_models(const Preset *preset)
{
    json_t *models = json_array();
    for (const PresetModel *model = preset->models; model && model->id; model++)
        json_array_append_new(models, model_record(model));
    return models;
}

void presets_complete_model(const Preset *preset, json_t *model)
{
    const PresetModel *known = preset_find_model(preset, json_get_text(model, "id"));
    if (known)
        json_object_update_missing_new(model, model_record(known));
}

static json_t *preset_record(const Preset *preset, bool for_admin)
{
    static const char *const formats[] = {
        [FORMAT_CHAT] = "chat",           [FORMAT_RESPONSES] = "responses",
        [FORMAT_ANTHROPIC] = "anthropic", [FORMAT_SCRIPTED] = "scripted",
        [FORMAT_LOGIN] = "login",
    };
    const char *env_key = for_admin && endpoint_env_key(preset) ? preset->key_variable : NULL;
    return json_pack("{s:s, s:s, s:s, s:s, s:s?, s:s?, s:b, s:b, s:s?, s:o}", "kind", preset->kind,
                     "label", preset->label, "hint", preset->hint, "format",
                     formats[preset->format], "base_url", preset->base_url, "key_url",
                     preset->key_url, "needs_key", preset->key_url != NULL, "local", preset->local,
                     "env_key", env_key, "models", presets_models(preset));
}

static json_t *list_presets(Request *request, GError **error G_GNUC_UNUSED)
{
    json_t *items = json_array();
    for (size_t i = 0; i < n_presets; i++)
        json_array_append_new(items, preset_record(&presets[i], request->access == ACCESS_ADMIN));
    return page_whole(items);
}

const Operation preset_operations[] = {
    { "GET", "/api/presets", "presets list", ACCESS_VIEWER, list_presets,
      "List the kinds of provider that Covey knows", .output = &preset_shape, .list = true },
    { 0 },
};
