#include "cli/call.h"

#include "cli/args.h"
#include "cli/client.h"
#include "cli/connectors.h"
#include "cli/field.h"
#include "cli/folder.h"
#include "cli/input.h"
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/pull.h"
#include "cli/senders.h"
#include "cli/workspace.h"
#include "cli/zone.h"
#include "common/error.h"
#include "common/id.h"

static void append_escaped(GString *out, const json_t *value)
{
    g_autofree char *text = json_format_plain(value);
    g_string_append_uri_escaped(out, text, NULL, false);
}

static bool fill_path(GString *target, json_t *values, GError **error)
{
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at)) {
        g_autoptr(GString) segment = g_string_new(NULL);
        append_escaped(segment, json_object_iter_value(at));
        /* Escaped or not, these would lead to another operation's path. */
        if (strspn(segment->str, ".") == segment->len || strstr(segment->str, "%2F"))
            return fail(error, APP_ERROR_INVALID, "`%s` is not a valid %s.",
                        json_string_value(json_object_iter_value(at)), json_object_iter_key(at));
        g_autofree char *placeholder = g_strdup_printf("{%s}", json_object_iter_key(at));
        g_string_replace(target, placeholder, segment->str, 1);
    }
    return true;
}

static void append_parameter(GString *target, const char *name, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        append_parameter(target, name, json_array_get(value, i));
    if (json_is_array(value))
        return;
    g_string_append_printf(target, "%c%s=", strchr(target->str, '?') ? '&' : '?', name);
    append_escaped(target, value);
}

char *call_target(const Operation *operation, const Args *args, GError **error)
{
    g_autoptr(GString) target = g_string_new(operation->path);
    if (!fill_path(target, args->in[IN_PATH], error))
        return NULL;

    json_t *query = args->in[IN_QUERY];
    for (void *at = json_object_iter(query); at; at = json_object_iter_next(query, at))
        append_parameter(target, json_object_iter_key(at), json_object_iter_value(at));
    return g_strdup(target->str);
}

/* Applies the options that stand for fields, then checks that nothing is missing. */
static bool complete(const Command *command, const Args *args, GError **error)
{
    const json_t *options = args->in[IN_OPTIONS];
    json_t *data = json_object_get(options, "data");
    if (data && json_object_update_missing(args->in[IN_BODY], data) != 0)
        return fail(error, APP_ERROR_INVALID, "--data must be a JSON object.");
    if (json_get_bool(options, "all") && json_object_get(args->in[IN_QUERY], "cursor"))
        return fail(error, APP_ERROR_INVALID, "Give --all or --cursor, not both.");

    const char *file = json_get_text(options, "file");
    if (file && spec_has_field(command->operation, "name") &&
        !json_object_get(args->in[IN_QUERY], "name")) {
        g_autofree char *name = input_name(file);
        json_object_set_new(args->in[IN_QUERY], "name", json_string(name));
    }
    return args_complete(command, args, error);
}

/* Where to look up a name that was given for this id, or NULL. Caller frees. */
static char *noun_of(const Field *field, const Args *args)
{
    const char *kind = field->kind ? json_get_text(args->in[field->place], field->kind) : NULL;
    if (!kind)
        return g_strdup(field->noun);
    const Spec *spec = spec_built_in();
    g_autofree char *noun = g_strconcat(kind, "s", NULL);
    return spec_find(spec, noun, "list") ? g_steal_pointer(&noun) : NULL;
}

static bool turn_name_into_id(Client *client, const Command *command, const Field *field,
                              const Args *args, json_t *value, GError **error)
{
    const char *given = json_string_value(value);
    if (!given || g_uuid_string_is_valid(given))
        return true;
    g_autofree char *spelling = field_spelling(field);
    g_autofree char *noun = noun_of(field, args);
    if (!noun)
        return fail(error, APP_ERROR_INVALID, "%s: `%s` is not an id, and a name will not do.",
                    spelling, given);
    if (g_str_equal(noun, "tasks") && id_is_key(given))
        return true;
    g_autofree char *id =
        g_str_equal(command->name, "deliveries list") && g_str_equal(noun, "connectors")
            ? connectors_lookup_sender(client, given, error)
            : lookup_id(client, noun, given, error);
    return id && json_string_set(value, id) == 0;
}

static bool turn_names_into_ids(Client *client, const Command *command, const Args *args,
                                GError **error)
{
    for (size_t i = 0; i < command->n_fields; i++) {
        const Field *field = &command->fields[i];
        json_t *given = field->is_id ? json_object_get(args->in[field->place], field->name) : NULL;
        if (!turn_name_into_id(client, command, field, args, given, error))
            return false;
        for (size_t n = 0; n < json_array_size(given); n++)
            if (!turn_name_into_id(client, command, field, args, json_array_get(given, n), error))
                return false;
    }
    return true;
}

static void apply_entries(json_t *map, json_t *entries)
{
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        if (json_is_null(json_object_iter_value(at)))
            json_object_del(map, json_object_iter_key(at));
        else
            json_object_set(map, json_object_iter_key(at), json_object_iter_value(at));
}

/* The API replaces a map whole, so a change to one entry must bring the others along. */
static bool build_maps(Client *client, const Command *command, const Args *args, const char *target,
                       GError **error)
{
    json_t *body = args->in[IN_BODY];
    for (size_t i = 0; i < command->n_fields; i++) {
        const char *name = command->fields[i].name;
        json_t *entries = json_object_get(args->in[IN_OPTIONS], name);
        if (!command->fields[i].is_map || !entries)
            continue;
        if (!json_object_get(body, name)) {
            const Request request = { .method = "GET", .path = target };
            bool is_change = g_str_equal(command->operation->method, "PATCH");
            json_auto_t *record = is_change ? client_call(client, &request, error) : json_object();
            if (!record)
                return false;
            json_object_set_new(body, name,
                                json_copy(json_object_get(record, name)) ?: json_object());
        }
        apply_entries(json_object_get(body, name), entries);
    }
    return true;
}

/* Puts in what a person would otherwise have to look up. */
static void annotate(Client *client, const Operation *operation, json_t *answer, json_t *columns)
{
    const char *link_path = json_get_text(answer, "link_path");
    if (link_path) {
        json_object_set_new(answer, "link", json_sprintf("%s%s", client->url, link_path));
        json_object_del(answer, "link_path");
    }
    if (g_str_equal(operation->command.name, "messages list") &&
        senders_name(client, json_object_get(answer, "items")))
        json_array_insert_new(json_object_get(columns, "items"), 1, json_string("sender"));
}

/* A check answers with one verdict, or with a list of them. */
static bool has_problem(const json_t *answer)
{
    const json_t *items = json_object_get(answer, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        if (has_problem(json_array_get(items, i)))
            return true;
    return json_is_false(json_object_get(answer, "ok")) ||
           json_has_text(answer, "state", "failure");
}

static bool send_and_print(Client *client, const Operation *operation, const Request *request,
                           const Args *args, GError **error)
{
    const json_t *options = args->in[IN_OPTIONS];
    bool as_json = json_get_bool(options, "json");
    json_auto_t *answer = NULL;
    if (json_get_bool(options, "all")) {
        answer = client_call_all(client, request, operation->pages_backward, error);
    } else {
        g_autoptr(Response) response = client_open(client, request, error);
        if (!response)
            return false;
        if (operation->downloads)
            return output_download(response, error);
        if (response_has_events(response))
            return output_events(response, as_json, error);
        answer = response_json(response, error);
    }
    if (!answer)
        return false;

    const char *name = operation->command.name;
    const json_t *items = json_object_get(answer, "items");
    if (as_json) {
        output_answer(answer, operation->columns, true);
    } else if (workspace_printer(name)) {
        return workspace_printer(name)(answer, error);
    } else if (json_is_null(items) && json_get_text(answer, "note")) {
        return fail(error, APP_ERROR_UPSTREAM, "%s", json_get_text(answer, "note"));
    } else if (g_str_equal(name, "providers pull")) {
        return pull_follow(client, answer, error);
    } else if (g_str_equal(name, "connectors check")) {
        connectors_print_findings(items);
    } else if (g_str_equal(name, "connectors guide")) {
        connectors_print_guide(client, json_get_text(args->in[IN_PATH], "id"), items);
    } else if (g_str_equal(name, "missions reports") || g_str_equal(name, "missions templates")) {
        output_whole(answer);
    } else {
        json_auto_t *columns = json_deep_copy(operation->columns);
        annotate(client, operation, answer, columns);
        output_answer(answer, columns, false);
    }
    return !has_problem(answer) || fail(error, APP_ERROR_UPSTREAM, "The check found a problem.");
}

static GBytes *read_upload(const Operation *operation, const char *file, GError **error)
{
    bool takes_folder = g_str_has_prefix(operation->path, "/api/skills") ||
                        g_str_has_prefix(operation->path, "/api/extensions");
    return takes_folder ? folder_or_file(file, error) : input_bytes(file, error);
}

bool call_operation(const Command *command, const Args *args, GError **error)
{
    const Operation *operation = command->operation;
    const json_t *options = args->in[IN_OPTIONS];
    if (!complete(command, args, error))
        return false;

    g_autoptr(Client) client = client_new_current(error);
    if (!client || !turn_names_into_ids(client, command, args, error))
        return false;
    if (g_str_has_prefix(operation->path, "/api/schedules"))
        zone_offer(client);
    g_autofree char *target = call_target(operation, args, error);
    if (!target || !build_maps(client, command, args, target, error))
        return false;

    const char *file = json_get_text(options, "file");
    g_autoptr(GBytes) bytes = file ? read_upload(operation, file, error) : NULL;
    if (file && !bytes)
        return false;

    const Request request = {
        .method = operation->method,
        .path = target,
        .headers = args->in[IN_HEADERS],
        .json = operation->sends_json ? args->in[IN_BODY] : NULL,
        .bytes = bytes,
    };
    return send_and_print(client, operation, &request, args, error);
}
