#include "common/swarm/post.h"

#include "common/hint.h"
#include "common/prose.h"
#include "common/swarm/event.h"
#include "common/swarm/member.h"
#include "common/text.h"

enum { TURN_ATTEMPTS = 3 };

static const char *const kind_names[] = {
    [POST_MESSAGE] = "message", [POST_QUESTION] = "question", [POST_ANSWER] = "message",
    [POST_BOUNCE] = "bounce",   [POST_INIT] = "init",         [POST_TIMER] = "timer",
};

Sender sender_outside(const Origin *origin)
{
    Sender sender = { .origin = *origin, .chain = id_new() };
    /* Its agents draw on what is private, so nothing may go back to where others read. */
    if (origin->shared)
        sender.origin.conversation = (Id){ 0 };
    sender.origin.shared = false;
    return sender;
}

Sender sender_handling(const Origin *origin, const char *node_id, const json_t *data)
{
    Sender sender = {
        .origin = *origin,
        .name = json_get_text(data, "to"),
        .chain = id_from(json_get_text(data, "chain")),
        .hops = json_get_int(data, "hops") + 1,
        .by_timer = json_get_bool(data, "by_timer"),
    };
    sender.origin.run = (Id){ 0 };
    sender.origin.parent = id_from(node_id);
    return sender;
}

void receipt_clear(Receipt *receipt)
{
    g_clear_error(&receipt->refusal);
}

/* One post, on its way to one member. */
typedef struct {
    const Graph *graph;
    const Sender *sender;
    const Post *post;
    Member *member;
    Receipt *receipt;
} Journey;

static const char *author(const Journey *journey)
{
    return journey->post->kind < POST_BOUNCE ? journey->sender->name : NULL;
}

static void note_refusal(Receipt *receipt, AppError code, const char *why)
{
    if (!receipt->refusal)
        fail(&receipt->refusal, code, "%s", why);
}

static bool refuse(const Journey *journey, const char *type, AppError code, const char *why)
{
    const SwarmEvent event = { type, "warning", why, .from = author(journey),
                               .to = journey->member->name ?: journey->post->to };
    swarm_record(journey->graph, &event);
    note_refusal(journey->receipt, code, why);
    return true;
}

static bool refuse_route(const Journey *journey, GError **error)
{
    g_autofree char *to = text_summary(journey->post->to, 64);
    if (!author(journey)) {
        g_autofree char *why = g_strdup_printf("This swarm has no member named “%s”.", to);
        return refuse(journey, "invalid_route", APP_ERROR_INVALID, why);
    }
    g_autoptr(Member) sender = member_find(journey->graph, author(journey), NULL, NULL, error);
    if (!sender)
        return false;
    g_autofree char *why = g_strdup_printf("%s has no edge to %s. It may write to: %s.",
                                           author(journey), to, sender->targets ?: "nobody");
    return refuse(journey, "invalid_route", APP_ERROR_INVALID, why);
}

/* Limits */

static void count(const Graph *graph, const Id *id, bool stops)
{
    db_defer(graph->db,
             "INSERT INTO swarm_tallies AS t VALUES ($1, $2, 1, $3) ON CONFLICT (swarm_id, id)"
             " DO UPDATE SET total = t.total + 1, stopped = t.stopped OR $3",
             DB_ARGS(graph->id.text, id->text, DB_BOOL(stops)), NULL);
}

void swarm_attend(const Graph *graph)
{
    db_defer(graph->db, "DELETE FROM swarm_tallies WHERE swarm_id = $1 AND id = $1",
             DB_ARGS(graph->id.text), NULL);
}

static bool stop_chain(const Journey *journey, GError **error)
{
    const Member *member = journey->member;
    bool is_long = journey->sender->hops >= member->max_hops;
    g_autofree char *why = g_strdup_printf(
        "Covey stopped the members of the swarm “%s”: one message had led to %" G_GINT64_FORMAT
        " %s, which is its %s.",
        member->swarm_name, is_long ? member->max_hops : member->max_messages,
        is_long ? "in a row" : "in all", is_long ? "max_hops" : "max_messages");
    journey->receipt->is_stopped = true;
    note_refusal(journey->receipt, APP_ERROR_FORBIDDEN, why);
    if (member->is_stopped)
        return true;
    return refuse(journey, "chain_stopped", APP_ERROR_FORBIDDEN, why) &&
           (journey->sender->by_timer ? swarm_remind : swarm_notify)(journey->graph, why, error);
}

/* Each timer begins a new chain, so the limits on chains would never stop a tick. */
static bool count_timer_turn(const Journey *journey, GError **error)
{
    const Graph *graph = journey->graph;
    const Member *member = journey->member;
    if (member->n_timer_turns >= member->max_timer_turns) {
        g_autofree char *why = g_strdup_printf(
            "Covey paused the swarm “%s”: its timers asked for more than %" G_GINT64_FORMAT " turns"
            " with no word from you, which is its max_timer_turns. Resume it to run those that"
            " wait, and to allow as many again.",
            member->swarm_name, member->max_timer_turns);
        swarm_attend(graph);
        graph_set_paused(graph, true);
        hint_after_commit(graph->db, "swarm", graph->owner.text, graph->id.text);
        swarm_record(graph, &(SwarmEvent){ "timers_stopped", "warning", .text = why });
        if (!swarm_notify(graph, why, error))
            return false;
    }
    count(graph, &graph->id, false);
    return true;
}

/* Delivering */

/* What is not the person's is quoted, so that repeating it sends nothing. */
static char *write_brief(const Journey *journey)
{
    const char *text = journey->post->text;
    GString *brief = g_string_new(NULL);
    g_string_printf(brief, "You may write to: %s.\n\n", journey->member->targets ?: "nobody");
    const char *agent =
        author(journey)
            ?: (journey->sender->origin.run.text[0] ? "an agent outside the swarm" : NULL);
    if (journey->post->kind == POST_BOUNCE) {
        g_string_append_printf(brief, "Covey says: %s", text);
    } else if (agent) {
        g_string_append_printf(brief, "A message from %s:\n\n", agent);
        prose_append_quoted(brief, text, strlen(text));
    } else {
        g_string_append_printf(brief, "A message from the person:\n\n%s", text);
    }
    return g_string_free(brief, false);
}

static bool add_node(const Journey *journey, GError **error)
{
    const Sender *sender = journey->sender;
    Member *member = journey->member;
    if (member->agent_id && !member_open_chat(journey->graph, member, error))
        return false;

    Origin origin = sender->origin;
    origin.project = member->project;
    g_autofree char *brief = member->agent_id ? write_brief(journey) : NULL;
    json_auto_t *data = json_pack(
        "{s:s, s:s, s:s?, s:s, s:I, s:b, s:s?}", "kind", kind_names[journey->post->kind], "to",
        member->name, "from", author(journey), "chain", sender->chain.text, "hops",
        (json_int_t)sender->hops, "by_timer", sender->by_timer, "reply_to", member->reply_to);
    const NewNode node = {
        .origin = &origin,
        .title = member->name,
        .brief = brief ?: journey->post->text,
        .agent_id = member->agent_id,
        .chat_id = id_or_null(&member->chat),
        .command = member->command,
        .lane = member->id,
        .max_attempts = member->agent_id ? TURN_ATTEMPTS : 1,
        .data = data,
    };
    return node_add(journey->graph, &node, &journey->receipt->id, error);
}

static bool deliver(const Journey *journey, GError **error)
{
    const Member *member = journey->member;
    g_autoptr(GError) cause = NULL;
    if (!add_node(journey, &cause)) {
        if (error_may_pass(cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        g_autofree char *why =
            g_strdup_printf("%s cannot take a message. %s", member->name, cause->message);
        return refuse(journey, "message_refused", APP_ERROR_CONFLICT, why);
    }
    if (journey->post->kind < POST_BOUNCE)
        swarm_record(journey->graph,
                     &(SwarmEvent){ "message_delivered", "info", journey->post->text,
                                    author(journey), member->name, journey->receipt->id.text });
    return !journey->sender->by_timer || !member->agent_id || count_timer_turn(journey, error);
}

static const char *find_fault(const Post *post, const Member *member)
{
    if (post->kind < POST_BOUNCE && text_is_blank(post->text))
        return "A message needs some text.";
    if (strlen(post->text) > MAX_POST_BYTES)
        return "A message in a swarm may have at most 100,000 bytes. Put the rest in a file.";
    if (post->kind == POST_QUESTION && (member->agent_id || !member->answers))
        return "Only an object that has an edge back, or a built-in one, can be asked.";
    return NULL;
}

static bool post_to_one(const Graph *graph, const Sender *sender, const Post *post,
                        Receipt *receipt, GError **error)
{
    g_autoptr(Member) member =
        member_find(graph, post->to, sender->name, sender->chain.text, error);
    if (!member)
        return false;
    const Journey journey = { graph, sender, post, member, receipt };

    /* What is refused counts too, or a storm of that could fill the record. */
    bool stops = member->is_stopped || sender->hops >= member->max_hops ||
                 member->n_messages >= member->max_messages;
    count(graph, &sender->chain, stops);
    if (stops)
        return stop_chain(&journey, error);

    if (!member->id || (sender->name && post->kind < POST_ANSWER && !member->hears))
        return refuse_route(&journey, error);
    const char *fault = find_fault(post, member);
    if (fault)
        return refuse(&journey, "message_refused", APP_ERROR_INVALID, fault);
    if (post->kind < POST_INIT && member->n_waiting >= MAX_INBOX) {
        g_autofree char *why = g_strdup_printf(
            "inbox_full: %s has 1,000 messages waiting, which is the most.", member->name);
        return refuse(&journey, "inbox_full", APP_ERROR_TOO_MANY, why);
    }
    return deliver(&journey, error);
}

bool swarm_post(const Graph *graph, const Sender *sender, const Post *post, Receipt *receipt,
                GError **error)
{
    if (!sender->name || post->kind != POST_MESSAGE || g_ascii_strcasecmp(post->to, EVERYONE) != 0)
        return post_to_one(graph, sender, post, receipt, error);

    g_autoptr(PGresult) edges = db_query(
        graph->db,
        "SELECT to_name FROM swarm_edges WHERE swarm_id = $1 AND from_name = $2 ORDER BY to_name",
        DB_ARGS(graph->id.text, sender->name), error);
    for (int row = 0; row < PQntuples(edges) && !receipt->is_stopped; row++) {
        const Post copy = { row_text(edges, row, "to_name"), post->text, post->kind };
        if (!post_to_one(graph, sender, &copy, receipt, error))
            return false;
    }
    return edges != NULL;
}
