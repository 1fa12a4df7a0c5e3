#include "services/missions/swarms/object.h"

#include "common/api/validate.h"
#include "common/swarm/event.h"
#include "common/text.h"
#include "services/missions/swarms/config.h"
#include "services/missions/swarms/objects/handler.h"
#include "services/missions/swarms/route.h"
#include "services/missions/swarms/store.h"
#include "services/missions/swarms/timer.h"

enum { MAX_STATE_BYTES = 256 * 1000, MAX_SENDS = 1000, NOTIFICATION_CHARS = 1000 };

static const Shape output_shape = {
    .fields = FIELDS(
        { "state", FIELD_ANY, .optional = true, .nullable = true },
        { "reply", FIELD_ANY, .optional = true, .nullable = true },
        { "broadcast", FIELD_ANY, .optional = true, .nullable = true },
        { "send", FIELD_RECORD, .optional = true, .list = true, .max_items = MAX_SENDS,
          .shape = SHAPE({ "to", FIELD_LINE, .max = 64 }, { "text", .type = FIELD_ANY }) },
        { "timer_seconds", FIELD_INTEGER, .optional = true, .min = 1, .max = MAX_TIMER_SECONDS }),
};

static PGresult *read_object(const Graph *graph, const Node *node, GError **error)
{
    return db_query_one(graph->db,
                        "SELECT handler, config, state FROM swarm_members"
                        " LEFT JOIN swarm_member_states ON member_id = id WHERE id = $1",
                        DB_ARGS(node->lane), "object", error);
}

static json_t *make_input(const Node *node, const PGresult *object)
{
    const char *kind = json_get_text(node->data, "kind");
    return json_pack("{s:s, s:s, s:s?, s:s, s:o, s:o?}", "type",
                     g_str_equal(kind, "question") ? "message" : kind, "name", node->title, "from",
                     json_get_text(node->data, "from"), "text", node->brief, "config",
                     row_value(object, 0, "config"), "state", row_value(object, 0, "state"));
}

bool object_write_input(const Graph *graph, const Node *node, GString *text, GError **error)
{
    g_autoptr(PGresult) object = read_object(graph, node, error);
    if (!object)
        return false;
    json_auto_t *input = make_input(node, object);
    g_string_truncate(text, 0);
    json_append(text, input);
    g_string_append_c(text, '\n');
    return true;
}

/* Carrying out its output */

/* A member of the output as a message: any value but text goes as JSON. NULL if there is none. */
static char *text_of(const json_t *output, const char *key)
{
    const json_t *value = json_object_get(output, key);
    return value && !json_is_null(value) ? json_format_plain(value) : NULL;
}

static bool send_one(Outgoing *outgoing, const char *to, const json_t *output, const char *key,
                     GError **error)
{
    g_autofree char *text = text_of(output, key);
    return !text || outgoing_post(outgoing, &(Post){ to, text, POST_MESSAGE }, error);
}

/* One who asked, and the person, read the reply from the message's own record. */
static bool reply(Outgoing *outgoing, const json_t *output, GError **error)
{
    const Node *node = outgoing->node;
    g_autofree char *text = text_of(output, "reply");
    if (!text)
        return true;
    db_defer(outgoing->graph->db,
             "UPDATE swarm_events SET reply = $3 WHERE swarm_id = $1 AND id = $2",
             DB_ARGS(outgoing->graph->id.text, node->id, text), NULL);
    const Post post = { json_get_text(node->data, "from"), text,
                        node->command ? POST_MESSAGE : POST_ANSWER };
    return !post.to || json_has_text(node->data, "kind", "question") ||
           outgoing_post(outgoing, &post, error);
}

static bool send_all(const Graph *graph, const Node *node, const json_t *output, GError **error)
{
    g_auto(Outgoing) outgoing = outgoing_from(graph, node);
    if (!reply(&outgoing, output, error))
        return false;
    const json_t *sends = json_object_get(output, "send");
    for (size_t i = 0; i < json_array_size(sends); i++) {
        const json_t *send = json_array_get(sends, i);
        if (!send_one(&outgoing, json_get_text(send, "to"), send, "text", error))
            return false;
    }
    return send_one(&outgoing, EVERYONE, output, "broadcast", error) &&
           outgoing_finish(&outgoing, error);
}

static bool tell(const Graph *graph, const Node *node, const char *text, GError **error)
{
    const char *from = json_get_text(node->data, "from") ?: node->title;
    g_autofree char *name = swarm_name(graph, error);
    if (!name)
        return false;
    g_autofree char *whole = g_strdup_printf("%s in “%s”: %s", from, name, text);
    g_autofree char *summary = text_summary(whole, NOTIFICATION_CHARS);
    return origin_tell(graph->db, &node->origin, whole, NULL, error) &&
           swarm_notify(graph, summary, error);
}

static bool carry_out(const Graph *graph, const Node *node, const json_t *output, GError **error)
{
    const json_t *state = json_object_get(output, "state");
    g_autofree char *kept = state ? json_format(state) : NULL;
    if (kept)
        db_defer(
            graph->db,
            "INSERT INTO swarm_member_states (member_id, state) SELECT id, $2 FROM swarm_members"
            " WHERE id = $1 ON CONFLICT (member_id) DO UPDATE SET state = excluded.state",
            DB_ARGS(node->lane, kept), NULL);

    const char *told = json_get_text(output, "tell");
    int64_t seconds = json_get_int(output, "timer_seconds");
    return send_all(graph, node, output, error) && (!told || tell(graph, node, told, error)) &&
           (!seconds || timer_set(graph, node, seconds, error));
}

static json_t *parse_output(const char *text, GError **error)
{
    json_auto_t *output =
        text_is_blank(text) ? json_object() : json_parse(text, strlen(text), error);
    json_auto_t *schema = shape_schema(&output_shape, NULL);
    if (!output || !validate(schema, output, error))
        return NULL;
    const json_t *state = json_object_get(output, "state");
    g_autofree char *kept = state ? json_format(state) : NULL;
    if (kept && strlen(kept) > MAX_STATE_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "state may have at most 256,000 bytes.");
    return json_incref(output);
}

bool object_take_output(const Graph *graph, const Node *node, GError **fault, GError **error)
{
    json_auto_t *output = parse_output(node->result, fault);
    g_prefix_error(fault, "Its output was not used. ");
    return !output || carry_out(graph, node, output, error);
}

bool object_call(const Graph *graph, const Node *node, GError **error)
{
    g_autoptr(PGresult) object = read_object(graph, node, error);
    if (!object)
        return false;
    json_auto_t *input = make_input(node, object);
    json_auto_t *output = handler_find(row_text(object, 0, "handler"))->handle(input);
    if (json_get_text(output, "fault"))
        return node_fail(graph, node->id, "refused", json_get_text(output, "fault"), error);
    return carry_out(graph, node, output, error) && node_complete(graph, node->id, NULL, error);
}
