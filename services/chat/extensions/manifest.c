#include "services/chat/extensions/manifest.h"

#include "common/api/validate.h"
#include "common/error.h"
#include "common/extension_name.h"

static const Shape field_shape = {
    .name = "ExtensionField",
    .fields = FIELDS(
        { "name", FIELD_LINE, .max = 64, .about = "The environment variable that holds it." },
        { "label", FIELD_LINE, .max = 100, .about = "What people are asked for." },
        { "hint", FIELD_TEXT, .fallback = "\"\"", .max = 300, .about = "Where to get it." },
        { "secret", FIELD_BOOLEAN, .fallback = "true", .about = "It is never shown again." },
        { "required", FIELD_BOOLEAN, .fallback = "true", .about = "It may not be left empty." }),
};

static const Shape panel_shape = {
    .name = "ExtensionPanel",
    .fields = FIELDS({ "name", FIELD_LINE, .about = "Identifies it." },
                     { "title", FIELD_LINE, .max = 60, .about = "What people see it as." },
                     { "file", FIELD_LINE, .max = 200, .about = "An HTML file in the package." }),
};

const Shape manifest_shape = {
    .name = "ExtensionManifest",
    .fields = FIELDS(
        { "format", FIELD_INTEGER, .about = "The version of this file's format." },
        { "name", FIELD_LINE, .about = "Its tools' names begin with this." },
        { "version", FIELD_LINE, .max = 40, .about = "The package's own version." },
        { "description", FIELD_LINE, .max = 300, .about = "What it does." },
        { "command", FIELD_LINE, .max = 500, .list = true, .max_items = 20,
          .about = "Starts its MCP server, in the package's folder." },
        { "network", FIELD_BOOLEAN, .fallback = "false", .about = "It may reach the internet." },
        { "hooks", FIELD_TEXT, .list = true, .max_items = 5, .fallback = "[]",
          .choices = "inbound before_tool after_tool outbound turn_ended",
          .about = "The points of a turn at which it is called." },
        { "hook_seconds", FIELD_INTEGER, .fallback = "10", .min = 1, .max = 30,
          .about = "The longest that a hook may take." },
        { "fields", FIELD_RECORD, .shape = &field_shape, .list = true, .max_items = 20,
          .fallback = "[]", .about = "What it needs to be told, such as a key." },
        { "panels", FIELD_RECORD, .shape = &panel_shape, .list = true, .max_items = 12,
          .fallback = "[]", .about = "Its pages in the web app." }),
};

static const struct {
    const char *hook;
    const char *ask;
} hook_asks[] = {
    { "inbound", "Read each message before the agent does, and change or refuse it." },
    { "before_tool", "Read each tool call before it runs, and refuse it." },
    { "after_tool", "Read each tool call and its result, and change or withhold the result." },
    { "outbound", "Read each reply before people do, and change or refuse it. Replies then appear "
                  "whole, not word by word." },
    { "turn_ended", "Read the last reply, or the error, when a turn ends." },
};

static bool is_variable_name(const char *name)
{
    return g_regex_match_simple("^[A-Z][A-Z0-9_]*\\z", name, 0, 0);
}

const json_t *manifest_find(const json_t *manifest, const char *list, const char *name)
{
    const json_t *entries = json_object_get(manifest, list);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (json_has_text(json_array_get(entries, i), "name", name))
            return json_array_get(entries, i);
    return NULL;
}

static bool check_names(const json_t *manifest, const char *list, bool (*is_valid)(const char *),
                        const char *rule, GError **error)
{
    const json_t *entries = json_object_get(manifest, list);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *name = json_get_text(json_array_get(entries, i), "name");
        if (!is_valid(name))
            return fail(error, APP_ERROR_INVALID, "%s[%zu].name must be %s.", list, i, rule);
        if (manifest_find(manifest, list, name) != json_array_get(entries, i))
            return fail(error, APP_ERROR_INVALID, "%s has %s twice.", list, name);
    }
    return true;
}

static bool check(json_t *manifest, GError **error)
{
    /* Before the rest, since a later format has fields that this one would stumble over. */
    if (json_get_int(manifest, "format") != MANIFEST_FORMAT)
        return fail(error, APP_ERROR_INVALID, "This Covey reads only \"format\": %d.",
                    MANIFEST_FORMAT);
    json_auto_t *schema = shape_schema(&manifest_shape, NULL);
    if (!validate(schema, manifest, error))
        return false;

    if (!extension_name_is_valid(json_get_text(manifest, "name")))
        return fail(error, APP_ERROR_INVALID, "name must be " EXTENSION_NAME_RULE ".");
    if (json_array_size(json_object_get(manifest, "command")) == 0)
        return fail(error, APP_ERROR_INVALID, "command must name a program.");
    return check_names(manifest, "fields", is_variable_name,
                       "capital letters, digits and _, as in API_KEY", error) &&
           check_names(manifest, "panels", extension_name_is_valid, EXTENSION_NAME_RULE, error);
}

json_t *manifest_parse(const char *bytes, size_t length, GError **error)
{
    if (length > MAX_MANIFEST_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, MANIFEST_FILE " may be at most 64 KiB.");
    json_auto_t *manifest = json_parse(bytes, length, error);
    if (manifest && check(manifest, error))
        return g_steal_pointer(&manifest);
    g_prefix_error(error, MANIFEST_FILE ": ");
    return NULL;
}

json_t *manifest_asks(const json_t *manifest)
{
    json_t *asks = json_array();
    if (json_get_bool(manifest, "network"))
        json_array_append_new(asks,
                              json_string("Reach the internet, and send there all that it sees."));
    for (size_t i = 0; i < G_N_ELEMENTS(hook_asks); i++)
        if (json_list_has(json_object_get(manifest, "hooks"), hook_asks[i].hook))
            json_array_append_new(asks, json_string(hook_asks[i].ask));

    const json_t *fields = json_object_get(manifest, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        json_array_append_new(asks,
                              json_sprintf("Be given the %s %s.",
                                           json_get_bool(field, "secret") ? "secret" : "setting",
                                           json_get_text(field, "name")));
    }
    return asks;
}

json_t *manifest_new_asks(const json_t *manifest, const json_t *old)
{
    json_auto_t *granted = manifest_asks(old);
    json_t *asks = manifest_asks(manifest);
    for (size_t i = json_array_size(asks); i-- > 0;)
        if (json_list_has(granted, json_string_value(json_array_get(asks, i))))
            json_array_remove(asks, i);
    return asks;
}
