/* member.h - A member of a locked swarm, as a message finds it. Its id is its lane. */
#pragma once

#include "common/work/graph.h"

enum { MAX_NAMES_SHOWN = 100 };

/* SQL for the names that a member may write to: its edges' ends, and the built-in objects. */
#define SQL_TARGETS(swarm, member)                                                                 \
    "SELECT to_name AS name FROM swarm_edges WHERE swarm_id = " swarm " AND from_name = " member   \
    " UNION SELECT name FROM swarm_members WHERE swarm_id = " swarm " AND handler IS NOT NULL"

/* Text is borrowed from rows, and NULL where the column is. */
typedef struct {
    const char *id; /* NULL if there is no such member; what is the swarm's is still set */
    const char *name;
    const char *agent_id; /* it has one of these three */
    const char *handler;
    const char *command;
    const char *reply_to;
    const char *instructions;
    const char *targets; /* the first of them, between commas */
    Id chat;
    int64_t n_waiting;

    bool hears;   /* the sender may write to it */
    bool answers; /* it may write to the sender */

    const char *swarm_name;
    Id project;
    int64_t max_hops;
    int64_t max_messages;
    int64_t max_timer_turns;
    int64_t n_timer_turns;
    int64_t n_messages; /* of the chain */
    bool is_stopped;

    PGresult *rows;
} Member;

void member_free(Member *member);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, member_free)

/* One query gets all that a delivery must know. sender and chain_id may be NULL. */
Member *member_find(const Graph *graph, const char *name, const char *sender, const char *chain_id,
                    GError **error);

/* What an agent's chat tells it of its place. Caller frees. */
char *member_instructions(const Member *member);

/* Gives an agent its chat, unless it has one. */
bool member_open_chat(const Graph *graph, Member *member, GError **error);

/* A new array of the names that it may write to. */
json_t *member_targets(Db *db, const char *swarm_id, const char *name, GError **error);
