#include "services/chat/extensions/fields.h"

#include "common/error.h"
#include "services/chat/extensions/manifest.h"

static bool check_known(const json_t *manifest, const json_t *given, GError **error)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)given, name, value)
        if (!manifest_find(manifest, "fields", name))
            return fail(error, APP_ERROR_INVALID, "%s has no field named %s.",
                        json_get_text(manifest, "name"), name);
    return true;
}

bool fields_apply(json_t *server, const json_t *manifest, const json_t *given, GError **error)
{
    if (!check_known(manifest, given, error))
        return false;
    json_auto_t *values = json_pack("{s:{}, s:{}}", "credentials", "settings");
    const json_t *fields = json_object_get(manifest, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = json_get_text(field, "name");
        /* So a secret is dropped, not shown, if an upgrade makes a setting of its field. */
        const char *kind = json_get_bool(field, "secret") ? "credentials" : "settings";
        const char *saved = json_get_text(json_object_get(server, kind), name);
        g_autofree char *value = g_strstrip(g_strdup(json_get_text(given, name) ?: saved ?: ""));
        if (*value)
            json_object_set_new(json_object_get(values, kind), name, json_string(value));
        else if (json_get_bool(field, "required"))
            return fail(error, APP_ERROR_INVALID, "The field %s (%s) is required.", name,
                        json_get_text(field, "label"));
    }
    json_object_update(server, values);
    return true;
}

json_t *fields_shown(const json_t *server)
{
    json_t *shown = json_object();
    json_object_update(shown, json_object_get(server, "settings"));
    json_t *secrets = json_object_get(server, "credentials");
    for (void *at = json_object_iter(secrets); at; at = json_object_iter_next(secrets, at))
        json_object_set_new(shown, json_object_iter_key(at), json_null());
    return shown;
}
