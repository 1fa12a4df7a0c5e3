#include "cli/agents.h"

#include "cli/status.h"
#include "cli/suggest.h"

json_t *agents_fetch(Client *client, GError **error)
{
    const Request request = { .method = "GET", .path = "/api/agents?limit=200" };
    json_auto_t *list = client_call_all(client, &request, false, error);
    if (!list)
        return NULL;

    json_t *agents = json_object_get(list, "items");
    if (json_array_size(agents) > 0)
        return json_incref(agents);
    g_set_error(error, WORKSPACE_ERROR, 0,
                "There is no agent yet. Make one at %s, or with `covey agents create`.",
                client->url);
    return NULL;
}

static const char *text_of(const json_t *agent, const char *key)
{
    const char *text = json_get_text(agent, key);
    return text ? text : "";
}

static bool is_exactly(const json_t *agent, const char *name)
{
    return json_has_text(agent, "id", name) || json_has_text(agent, "name", name);
}

static bool is_roughly(const json_t *agent, const char *name)
{
    g_autofree char *typed = g_utf8_casefold(name, -1);
    g_autofree char *actual = g_utf8_casefold(text_of(agent, "name"), -1);
    return g_str_equal(g_strstrip(typed), actual);
}

static json_t *those_that(bool (*match)(const json_t *, const char *), const json_t *agents,
                          const char *name)
{
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(agents); i++)
        if (!name || match(json_array_get(agents, i), name))
            json_array_append(found, json_array_get(agents, i));
    return found;
}

static void *refuse_unknown(const json_t *agents, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(agents); i++)
        g_ptr_array_add(names, (char *)text_of(json_array_get(agents, i), "name"));
    g_autofree char *guess = suggest(name, names);
    g_set_error(error, WORKSPACE_ERROR, 0, "There is no agent `%s`.%s", name,
                *guess ? guess : " See `covey agents list`.");
    return NULL;
}

static void *refuse_several(const json_t *found, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(found); i++) {
        const json_t *agent = json_array_get(found, i);
        g_string_append_printf(list, "\n  %s  %s", text_of(agent, "id"), text_of(agent, "name"));
    }
    return fail_null(error, APP_ERROR_INVALID, "Which agent? Give --agent one of these:%s",
                     list->str);
}

json_t *agents_pick(const json_t *agents, const char *name, GError **error)
{
    json_auto_t *exact = those_that(is_exactly, agents, name);
    json_auto_t *rough = those_that(is_roughly, agents, name);
    const json_t *found = json_array_size(exact) > 0 ? exact : rough;

    if (json_array_size(found) > 1)
        return refuse_several(found, error);
    if (json_array_size(found) == 0)
        return refuse_unknown(agents, name ? name : "", error);
    return json_array_get(found, 0);
}
