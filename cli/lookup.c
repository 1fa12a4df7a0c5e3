#include "cli/lookup.h"

#include "cli/status.h"
#include "cli/suggest.h"

/* Only admins may list users, whereas anyone may list people. */
static const char *listed_as(const char *noun)
{
    return g_str_equal(noun, "users") ? "people" : noun;
}

static json_t *fetch_all(Client *client, const char *noun, const char *query, GError **error)
{
    g_autofree char *path = client_path("/api/", listed_as(noun), query);
    const Request request = { .method = "GET", .path = path };
    json_auto_t *list = client_call_all(client, &request, false, error);
    json_t *records = json_object_get(list, "items");
    if (list && !records)
        return fail_null(error, APP_ERROR_UPSTREAM, "The server's answer lists no %s.", noun);
    return json_incref(records);
}

json_t *lookup_all(Client *client, const char *noun, GError **error)
{
    json_auto_t *records = fetch_all(client, noun, "?limit=200", error);
    if (!records || !g_str_equal(noun, "chats"))
        return json_incref(records);

    json_auto_t *shared = fetch_all(client, noun, "?limit=200&shared=true", error);
    return json_array_extend(records, shared) == 0 ? json_incref(records) : NULL;
}

json_t *lookup_agents(Client *client, GError **error)
{
    json_auto_t *agents = lookup_all(client, "agents", error);
    if (!agents || json_array_size(agents) > 0)
        return json_incref(agents);
    g_set_error(error, WORKSPACE_ERROR, 0,
                "There is no agent yet. Make one at %s, or with `covey agents create`.",
                client->url);
    return NULL;
}

static const char *name_of(const json_t *record)
{
    const char *name = json_get_text(record, "name") ?: json_get_text(record, "title");
    return name ?: json_get_text(record, "subject") ?: "";
}

/* A budget's subject is "the team", "the agent Wren" or a person's name. */
static const char *short_subject(const json_t *record)
{
    const char *subject = json_get_text(record, "subject");
    const char *scope = json_get_text(record, "scope");
    if (!subject || !scope || g_str_equal(scope, "team"))
        return scope;
    g_autofree char *prefix = g_strconcat("the ", scope, " ", NULL);
    return g_str_has_prefix(subject, prefix) ? subject + strlen(prefix) : subject;
}

static bool is_identified_by(const json_t *record, const char *name)
{
    g_autofree char *typed = g_strstrip(g_utf8_casefold(name, -1));
    return json_has_text(record, "id", name) || json_has_text(record, "email", typed);
}

static bool is_alike(const char *name, const char *actual)
{
    g_autofree char *typed = g_strstrip(g_utf8_casefold(name, -1));
    g_autofree char *folded = g_utf8_casefold(actual, -1);
    return *typed && g_str_equal(typed, folded);
}

/* Letter case settles nothing: a colleague may share a "site" beside one's own "Site". */
static bool is_called(const json_t *record, const char *name)
{
    return is_alike(name, name_of(record)) || is_alike(name, short_subject(record) ?: "");
}

static json_t *those_that(bool (*match)(const json_t *, const char *), const json_t *records,
                          const char *name)
{
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!name || match(json_array_get(records, i), name))
            json_array_append(found, json_array_get(records, i));
    return found;
}

/* Caller frees. */
static char *singular(const char *noun)
{
    int length = (int)strlen(noun);
    return g_str_has_suffix(noun, "ies")
               ? g_strdup_printf("%.*sy", length - 3, noun)
               : g_strndup(noun, (size_t)length - g_str_has_suffix(noun, "s"));
}

static void *refuse_unknown(const json_t *records, const char *noun, const char *name,
                            GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(records); i++)
        g_ptr_array_add(names, (char *)name_of(json_array_get(records, i)));
    g_autofree char *guess = suggest(name, names);
    g_autofree char *one = singular(noun);
    g_set_error(error, WORKSPACE_ERROR, 0, "There is no %s `%s`.%s See `covey %s list`.", one, name,
                guess, listed_as(noun));
    return NULL;
}

static void *refuse_several(const json_t *found, const char *noun, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(found); i++) {
        const json_t *record = json_array_get(found, i);
        const char *detail = json_get_text(record, "email") ?: json_get_text(record, "period");
        g_string_append_printf(list, "\n  %s  %s", json_get_text(record, "id"), name_of(record));
        if (detail)
            g_string_append_printf(list, "  %s", detail);
    }
    g_autofree char *one = singular(noun);
    return fail_null(error, APP_ERROR_INVALID, "Which %s? Give one of these:%s", one, list->str);
}

static bool is_running(const json_t *record, const char *name G_GNUC_UNUSED)
{
    return json_has_text(record, "status", "running");
}

json_t *lookup_pick(const json_t *records, const char *noun, const char *name, GError **error)
{
    json_auto_t *identified = those_that(is_identified_by, records, name);
    json_auto_t *called = those_that(is_called, records, name);
    const json_t *found = json_array_size(identified) > 0 ? identified : called;
    /* A terminal that has ended gives up its name to one that runs. */
    json_auto_t *running = those_that(is_running, found, "");
    if (g_str_equal(noun, "terminals") && json_array_size(running) > 0)
        found = running;

    if (json_array_size(found) > 1)
        return refuse_several(found, noun, error);
    if (json_array_size(found) == 0)
        return refuse_unknown(records, noun, name ? name : "", error);
    return json_array_get(found, 0);
}

char *lookup_id(Client *client, const char *noun, const char *name, GError **error)
{
    if (g_uuid_string_is_valid(name))
        return g_strdup(name);
    json_auto_t *records = lookup_all(client, noun, error);
    const json_t *record = records ? lookup_pick(records, noun, name, error) : NULL;
    return record ? client_text(record, "id", error) : NULL;
}
