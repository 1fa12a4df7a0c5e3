/* face.h - What a kind of graph adds to the core. A face is one row in faces.c.
 *
 * Each function may be NULL, and is called in the transaction that holds the graph's lock, so what
 * it writes happens exactly once. If one fails, the step is undone and tried again; if it then
 * fails over a node, other than for want of the database, that node fails with the error's message.
 * A function that still fails is left out, so that no graph stays stuck.
 */
#pragma once

#include "services/missions/graph/node.h"

typedef struct {
    /* A node with an agent or a command is starting. It may rewrite text, which holds the brief,
     * its blockers' results and why the last attempt failed. An error that will not pass fails
     * the node at once, and undoes nothing. */
    bool (*brief)(const Graph *graph, const Node *node, GString *text, GError **error);

    /* A node with neither has started. It waits until the face ends it, here or later. */
    bool (*act)(const Graph *graph, const Node *node, GError **error);

    /* A node has completed, failed for good or been cancelled. */
    bool (*ended)(const Graph *graph, const Node *node, GError **error);

    /* ended() keeps failing, so the node has failed without it. This does only what keeps others
     * from waiting for ever. */
    bool (*abandoned)(const Graph *graph, const Node *node, GError **error);

    /* A step is over. It may have changed nothing, so a change made here must not be made again. */
    bool (*stepped)(const Graph *graph, GError **error);

    /* An errand is work outside any transaction, under the lease that a command has, and so it may
     * be repeated. A node that needs one gets it before its turn, with the status "running". If
     * that gives it a tree, it gets another in place of its check. run_errand holds no lock, and
     * returns a finding. take_errand must then move the node on, or call command_put_off(). */
    bool (*needs_errand)(const Graph *graph, const Node *node, bool *needs, GError **error);
    json_t *(*run_errand)(Db *db, Job *job, const Node *node, GError **error);
    bool (*take_errand)(const Graph *graph, const Node *node, const json_t *finding,
                        GError **error);

    const char *hint; /* for pages that show why a command is held up; may be NULL */

    bool allows_silence; /* a turn that says nothing completes, with an empty result */
    bool heeds_blocked;  /* one that says it cannot go on, as briefs ask, fails with those words */
    bool retries_only_outages; /* a failed turn has another attempt only if its provider was down */
} Face;

const Face *face_of(const Graph *graph);
