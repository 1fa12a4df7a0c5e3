#include "services/missions/workflows/frame.h"

#include "common/fence.h"

bool frame_load(const Graph *graph, const Node *node, Frame *frame, GError **error)
{
    *frame = (Frame){ .graph = graph, .node = node };
    frame->run = db_query_record(graph->db,
                                 "SELECT plan, agent_ids, source, last_number - 1 AS n_steps"
                                 " FROM workflow_runs JOIN graphs USING (id) WHERE id = $1",
                                 DB_ARGS(graph->id.text), "run", error);
    frame->step = frame_find_step(frame, json_get_text(node->data, "step"));
    return frame->run != NULL;
}

void frame_clear(Frame *frame)
{
    json_decref(frame->run);
}

const json_t *frame_find_step(const Frame *frame, const char *id)
{
    return json_object_get(json_object_get(frame->run, "plan"), id);
}

static char *query_text(const Frame *frame, const char *sql, DbArgs args, GError **error)
{
    g_autoptr(PGresult) rows = db_query(frame->graph->db, sql, args, error);
    return rows ? g_strdup(PQntuples(rows) > 0 ? row_text(rows, 0, "text") : "") : NULL;
}

static Author author_of_input(const Frame *frame)
{
    if (json_has_text(frame->run, "source", "webhook"))
        return BY_OUTSIDER;
    return json_has_text(frame->run, "source", "agent") ? BY_AGENT : BY_PERSON;
}

static char *whole_value(const Frame *frame, const char *name, Author *author, GError **error)
{
    const json_t *data = frame->node->data;
    const char *run_id = frame->graph->id.text;
    if (g_str_equal(name, "input")) {
        *author = author_of_input(frame);
        return query_text(frame, "SELECT input AS text FROM workflow_runs WHERE id = $1",
                          DB_ARGS(run_id), error);
    }
    if (!frame_find_step(frame, name)) {
        *author = g_str_equal(name, "item") ? (Author)json_get_int(data, "item_author") : BY_PERSON;
        return json_format_plain(json_object_get(data, name));
    }
    *author = BY_AGENT;
    return query_text(frame,
                      "SELECT result AS text FROM nodes WHERE graph_id = $1 AND data ? 'scope'"
                      " AND data->>'step' = $2 AND status = 'completed'"
                      " AND starts_with($3, data->>'scope') ORDER BY number DESC LIMIT 1",
                      DB_ARGS(run_id, name, json_get_text(data, "scope")), error);
}

char *frame_value(const Frame *frame, const char *reference, Author *author, GError **error)
{
    const char *dot = strchr(reference, '.');
    g_autofree char *name = g_strndup(reference, strcspn(reference, "."));
    g_autofree char *whole = whole_value(frame, name, author, error);
    if (!whole || !dot || (!*whole && frame_find_step(frame, name)))
        return g_steal_pointer(&whole);
    return value_field(whole, dot + 1)
               ?: fail_null(error, APP_ERROR_NOT_FOUND,
                            "It refers to %s, but %s is not JSON that has such a field.", reference,
                            name);
}

typedef struct {
    const Frame *frame;
    bool quotes_agents;
} Filling;

static bool fill_in(const char *reference, GString *out, void *data, GError **error)
{
    Filling *filling = data;
    const Frame *frame = filling->frame;
    Author author = BY_PERSON;
    g_autofree char *value = frame_value(frame, reference, &author, error);
    if (!value)
        return false;

    if (author == BY_OUTSIDER && step_is(frame->step, "turn")) {
        fence_append(g_string_append_c(out, '\n'), value);
        g_string_append_c(out, '\n');
    } else {
        g_string_append(out, value);
    }
    filling->quotes_agents |= *value && author == BY_AGENT;
    return true;
}

bool frame_fill(const Frame *frame, GString *out, GError **error)
{
    Filling filling = { .frame = frame };
    if (!template_fill(json_get_text(frame->step, "text"), fill_in, &filling, out, error))
        return false;
    if (filling.quotes_agents && step_is(frame->step, "turn"))
        g_string_append(out, QUOTES_AGENTS);
    return true;
}

bool frame_test(const Frame *frame, const json_t *test, bool *passes, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *value =
        frame_value(frame, json_get_text(test, "of"), &(Author){ BY_PERSON }, &cause);
    if (!value && !error_is(cause, APP_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    *passes =
        value_passes(value ?: "", json_get_text(test, "comparison"), json_get_text(test, "text"));
    return true;
}
