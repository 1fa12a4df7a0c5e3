/* frame.h - One run of a step: its node, its part of the plan, and the values that it can see.
 *
 * A node's data names its `step`, and holds what it inherits from the steps around it: `item`,
 * `index`, `item_author`, `round`, and a `scope` that grows with each for_each, so that it sees
 * the results of those nodes whose scopes begin its own. `strand` says which of the lines of steps
 * that its parent runs side by side it is in.
 */
#pragma once

#include "services/missions/graph/node.h"
#include "services/missions/workflows/plan.h"

/* Whose words a value is. */
typedef enum { BY_PERSON, BY_AGENT, BY_OUTSIDER } Author;

/* Start with a zeroed one. It borrows the graph and the node. */
typedef struct {
    const Graph *graph;
    const Node *node;
    const json_t *step;
    json_t *run; /* {plan, agent_ids, source, n_steps} */
} Frame;

bool frame_load(const Graph *graph, const Node *node, Frame *frame, GError **error);
void frame_clear(Frame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frame, frame_clear)

const json_t *frame_find_step(const Frame *frame, const char *id);

/* What a reference stands for; a step that has not run gives "". Caller frees. */
char *frame_value(const Frame *frame, const char *reference, Author *author, GError **error);

/* Appends its step's text, filled in. For an agent, it marks what no person wrote. */
bool frame_fill(const Frame *frame, GString *out, GError **error);

/* In a test, a field that is missing counts as "". */
bool frame_test(const Frame *frame, const json_t *test, bool *passes, GError **error);
