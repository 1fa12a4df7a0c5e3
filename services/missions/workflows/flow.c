#include "services/missions/workflows/flow.h"

#include "services/missions/workflows/tell.h"

/* Starts a step inside the frame's. inherited is its data, but for its id. */
static bool add_step(const Frame *frame, const char *id, json_t *inherited, GError **error)
{
    json_int_t n_steps = json_get_int(frame->run, "n_steps");
    if (n_steps >= MAX_RUN_STEPS)
        return fail(error, APP_ERROR_TOO_MANY, "The run has reached its limit of %d steps.",
                    MAX_RUN_STEPS);
    json_object_set_new(frame->run, "n_steps", json_integer(n_steps + 1));

    json_auto_t *data = json_copy(inherited);
    json_object_set_new(data, "step", json_string(id));
    json_object_del(data, "asks_person");
    json_object_del(data, "items");
    json_object_del(data, "n_begun");

    const json_t *step = frame_find_step(frame, id);
    const char *agent_id =
        json_get_text(json_object_get(frame->run, "agent_ids"), json_get_text(step, "agent"));
    if (!agent_id && step_is(step, "turn"))
        return fail(error, APP_ERROR_CONFLICT, "The agent for “%s” went as the run began.", id);

    const Origin origin = node_origin_within(frame->node);
    const NewNode node = {
        .origin = &origin,
        .title = id,
        .agent_id = agent_id,
        .command = json_get_text(step, "check"),
        .max_attempts = (int)json_get_int(step, "attempts"),
        .bound = true,
        .data = data,
    };
    return node_add(frame->graph, &node, &(Id){ 0 }, error);
}

/* The same, with the frame's own data and these changes, whose reference it takes. */
static bool add_with(const Frame *frame, const char *id, json_t *changes, GError **error)
{
    json_auto_t *data = changes;
    json_object_update_missing(data, frame->node->data);
    return add_step(frame, id, data, error);
}

static const char *first_id(const Frame *frame)
{
    return step_id_at(frame->step, "steps", 0);
}

static bool complete(const Frame *frame, const char *result, GError **error)
{
    return node_complete(frame->graph, frame->node->id, result, error);
}

/* Takes the reference to changes. */
static void edit(const Frame *frame, json_t *changes)
{
    node_edit(frame->graph, frame->node->id, changes);
    json_decref(changes);
}

static bool has_open_child(const Frame *frame, bool *is_open, GError **error)
{
    g_autoptr(PGresult) rows = db_query(frame->graph->db,
                                        "SELECT FROM nodes WHERE graph_id = $1 AND parent_id = $2"
                                        " AND bound AND finished_at IS NULL LIMIT 1",
                                        DB_ARGS(frame->graph->id.text, frame->node->id), error);
    *is_open = PQntuples(rows) > 0;
    return rows != NULL;
}

/* Side by side */

/* Once all its strands have ended, its result is theirs, each under a heading. */
static bool join(const Frame *frame, GError **error)
{
    bool is_open = false;
    if (!has_open_child(frame, &is_open, error) || is_open)
        return is_open;

    g_autoptr(PGresult) rows =
        db_query(frame->graph->db,
                 "SELECT DISTINCT ON (data->'strand') title, result FROM nodes"
                 " WHERE parent_id = $2 AND graph_id = $1 ORDER BY data->'strand', number DESC",
                 DB_ARGS(frame->graph->id.text, frame->node->id), error);
    g_autoptr(GString) all = g_string_new(NULL);
    for (int row = 0; row < PQntuples(rows); row++) {
        g_string_append(all, row > 0 ? "\n\n## " : "## ");
        if (step_is(frame->step, "parallel"))
            g_string_append(all, row_text(rows, row, "title"));
        else
            g_string_append_printf(all, "Item %d", row + 1);
        g_string_append_printf(all, "\n\n%s", row_text(rows, row, "result"));
        if (all->len > MAX_TEXT_BYTES)
            return fail(error, APP_ERROR_TOO_LARGE,
                        "Joined, its results would pass the limit of %d bytes.", MAX_TEXT_BYTES);
    }
    return rows && complete(frame, all->str, error);
}

static bool begin_parallel(const Frame *frame, GError **error)
{
    const char *id = NULL;
    for (int i = 0; (id = step_id_at(frame->step, "steps", (size_t)i)); i++)
        if (!add_with(frame, id, json_pack("{s:i}", "strand", i), error))
            return false;
    return true;
}

/* list is {items, items_author}. Begins those from `first`, at most `count` of them. */
static bool begin_items(const Frame *frame, const json_t *list, int first, int count,
                        GError **error)
{
    const json_t *items = json_object_get(list, "items");
    int end = MIN(first + count, (int)json_array_size(items));
    for (int i = first; i < end; i++) {
        json_t *scope = json_sprintf("%s%d.%d/", json_get_text(frame->node->data, "scope"),
                                     (int)frame->node->number, i);
        json_t *changes = json_pack("{s:i, s:i, s:O, s:I, s:o}", "strand", i, "index", i + 1,
                                    "item", json_array_get(items, (size_t)i), "item_author",
                                    json_get_int(list, "items_author"), "scope", scope);
        if (!add_with(frame, first_id(frame), changes, error))
            return false;
    }
    edit(frame, json_pack("{s:{s:i}}", "data", "n_begun", end));
    return true;
}

static json_t *find_items(const Frame *frame, Author *author, GError **error)
{
    const char *of = json_get_text(frame->step, "of");
    if (!of)
        return json_incref(json_object_get(frame->step, "items"));
    g_autofree char *text = frame_value(frame, of, author, error);
    return text ? value_items(text, error) : NULL;
}

static bool begin_for_each(const Frame *frame, GError **error)
{
    Author author = BY_PERSON;
    json_auto_t *items = find_items(frame, &author, error);
    if (json_array_size(items) == 0)
        return items && complete(frame, "", error);

    json_auto_t *list = json_pack("{s:O, s:i}", "items", items, "items_author", (int)author);
    edit(frame, json_pack("{s:O}", "data", list));
    return begin_items(frame, list, 0, (int)json_get_int(frame->step, "width"), error);
}

static bool end_item(const Frame *frame, GError **error)
{
    const json_t *data = frame->node->data;
    int n_begun = (int)json_get_int(data, "n_begun");
    return (size_t)n_begun < json_array_size(json_object_get(data, "items"))
               ? begin_items(frame, data, n_begun, 1, error)
               : join(frame, error);
}

/* Branches and rounds */

static bool begin_branch(const Frame *frame, GError **error)
{
    bool passes = false;
    if (!frame_test(frame, json_object_get(frame->step, "test"), &passes, error))
        return false;
    const char *id = step_id_at(frame->step, passes ? "steps" : "else", 0);
    return id ? add_step(frame, id, frame->node->data, error) : complete(frame, "", error);
}

static bool begin_round(const Frame *frame, json_int_t round, GError **error)
{
    return add_with(frame, first_id(frame), json_pack("{s:I}", "round", round), error);
}

static bool end_round(const Frame *frame, const Node *last, GError **error)
{
    const json_t *test = json_object_get(frame->step, "test");
    Frame inside = *frame;
    inside.node = last;
    bool passes = false;
    if (test && !frame_test(&inside, test, &passes, error))
        return false;

    json_int_t round = json_get_int(last->data, "round");
    if (!passes && round < json_get_int(frame->step, "max"))
        return begin_round(frame, round + 1, error);
    if (!passes && test && !json_get_bool(frame->step, "goes_on"))
        return fail(error, APP_ERROR_CONFLICT, "Its test had not passed by round %d, its last.",
                    (int)round);
    return complete(frame, last->result, error);
}

/* Any step */

static bool begin_approval(const Frame *frame, GError **error)
{
    g_autoptr(GString) question = g_string_new(NULL);
    if (!frame_fill(frame, question, error))
        return false;
    edit(frame, json_pack("{s:s, s:{s:b}}", "brief", question->str, "data", "asks_person", true));
    return tell_question(frame->graph, frame->node, question->str, error);
}

bool flow_begin(const Frame *frame, GError **error)
{
    /* A retry reopens a step together with what was cut short inside it, which carries it on. */
    bool is_open = false;
    if (frame->node->error && (!has_open_child(frame, &is_open, error) || is_open))
        return is_open;

    if (step_is(frame->step, "approval"))
        return begin_approval(frame, error);
    if (step_is(frame->step, "branch"))
        return begin_branch(frame, error);
    if (step_is(frame->step, "repeat"))
        return begin_round(frame, 1, error);
    if (step_is(frame->step, "parallel"))
        return begin_parallel(frame, error);
    if (step_is(frame->step, "for_each"))
        return begin_for_each(frame, error);
    return add_step(frame, first_id(frame), frame->node->data, error);
}

bool flow_advance(const Frame *frame, const Node *child, GError **error)
{
    const char *next =
        json_get_text(frame_find_step(frame, json_get_text(child->data, "step")), "next");
    if (next)
        return add_step(frame, next, child->data, error);

    if (step_is(frame->step, "repeat"))
        return end_round(frame, child, error);
    if (step_is(frame->step, "parallel"))
        return join(frame, error);
    if (step_is(frame->step, "for_each"))
        return end_item(frame, error);
    return complete(frame, child->result, error);
}
