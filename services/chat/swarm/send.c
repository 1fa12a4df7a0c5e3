#include "services/chat/swarm/send.h"

#include "common/swarm/event.h"
#include "common/swarm/member.h"
#include "common/swarm/post.h"
#include "services/chat/swarm/vigil.h"

static PGresult *find_turn(Db *db, const char *run_id, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db,
                                        "SELECT n.* FROM nodes n JOIN swarms s ON s.id = n.graph_id"
                                        " WHERE n.run_id = $1 AND n.finished_at IS NULL",
                                        DB_ARGS(run_id), error);
    if (rows && PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "Only an agent that is handling a swarm's message can do that.");
    return g_steal_pointer(&rows);
}

typedef struct {
    const char *run_id;
    Post post;
    Receipt *receipt;
    Id swarm;
} Errand;

static bool lock_and_post(Db *db, void *data, GError **error)
{
    Errand *errand = data;
    receipt_clear(errand->receipt);
    g_autoptr(PGresult) turn = find_turn(db, errand->run_id, error);
    Graph graph;
    if (!turn || !graph_lock(db, row_text(turn, 0, "graph_id"), &graph, error))
        return false;

    json_auto_t *delivery = row_value(turn, 0, "data");
    const Origin origin = origin_from_row(turn, 0);
    const Sender sender = sender_handling(&origin, row_text(turn, 0, "id"), delivery);
    *errand->receipt = (Receipt){ 0 };
    errand->swarm = graph.id;
    swarm_hint(&graph);
    return swarm_post(&graph, &sender, &errand->post, errand->receipt, error);
}

static bool run_errand(Db *db, Errand *errand, GError **error)
{
    if (!db_transact(db, lock_and_post, errand, error))
        return false;
    if (errand->receipt->refusal) {
        g_propagate_error(error, g_steal_pointer(&errand->receipt->refusal));
        return false;
    }
    return errand->receipt->id.text[0] ||
           fail(error, APP_ERROR_INVALID, "It reached nobody, since no edge leads from here.");
}

bool swarm_send(Db *db, const char *run_id, const char *to, const char *text, GError **error)
{
    g_auto(Receipt) receipt = { 0 };
    return run_errand(db, &(Errand){ run_id, { to, text, POST_MESSAGE }, .receipt = &receipt },
                      error);
}

json_t *swarm_list(Db *db, const char *run_id, GError **error)
{
    g_autoptr(PGresult) turn = find_turn(db, run_id, error);
    return turn ? member_targets(db, row_text(turn, 0, "graph_id"), row_text(turn, 0, "title"),
                                 error)
                : NULL;
}

static char *take_reply(const PGresult *message, GError **error)
{
    const char *reply = row_text(message, 0, "reply") ?: "";
    if (g_str_equal(row_text(message, 0, "outcome"), "completed"))
        return g_strdup(reply);
    return fail_null(error, APP_ERROR_UPSTREAM, "The object did not answer. %s", reply);
}

char *swarm_ask(Db *db, const char *run_id, const SwarmQuestion *question, GError **error)
{
    g_auto(Receipt) receipt = { 0 };
    Errand errand = { run_id,
                      { question->to, question->text, POST_QUESTION },
                      .receipt = &receipt };
    if (!run_errand(db, &errand, error))
        return NULL;

    int64_t deadline = time_after_ms(question->timeout_ms);
    g_autoptr(Vigil) vigil = vigil_begin(&errand.swarm, question->cancel);
    do {
        g_autoptr(PGresult) message = db_query_one(
            db, "SELECT outcome, reply FROM swarm_events WHERE swarm_id = $1 AND id = $2",
            DB_ARGS(errand.swarm.text, receipt.id.text), "message", error);
        if (!message)
            return NULL;
        if (row_text(message, 0, "outcome"))
            return take_reply(message, error);
        if (time_left_ms(deadline) <= 0)
            return fail_null(
                error, APP_ERROR_UNAVAILABLE,
                "The object has not answered in time. The message is still in its inbox.");
    } while (vigil_wait(vigil, deadline, error));
    return NULL;
}
