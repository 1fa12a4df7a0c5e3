/* lineup.h - What a chat and its agent bring to a turn: the start of every prompt, the agent's
 * limits and the models to try. */
#pragma once

#include "common/chat/run_work.h"
#include "common/coding_agent.h"
#include "common/sandbox/folder.h"
#include "services/chat/meter.h"
#include "services/chat/tools/policy.h"

typedef struct {
    Endpoint endpoint;
    GError *unusable; /* if set, why it cannot be called */
    const char *provider_id;
    const char *model;
    char *replay_key;          /* equal only where this model's earlier reasoning is still good */
    bool replay_needs_prefix;  /* it is refused if anything before it has changed */
    int64_t context_tokens;    /* 0 if unknown */
    int64_t max_output_tokens; /* 0 for no limit of ours */
    int64_t model_max_output;  /* 0 if unknown */
    Prices prices;
    bool is_own;                     /* its provider is a member's */
    const CodingAgent *coding_agent; /* if set, that program takes the turn, on this model */
} Candidate;

/* The chat's latest compaction; all 0 if it has none. */
typedef struct {
    const char *text;
    int64_t version;
    int64_t turn;
    int64_t through_turn;
    int64_t through_version;
} Summary;

typedef struct {
    char *system;
    GArray *tools; /* of PromptTool */
    int64_t tool_bytes;
    Summary summary;
    const char *effort;

    const char *agent_id;
    const char *project_id; /* these three may be NULL */
    const char *sponsor_id;
    const char *mission_id;
    bool shared;      /* so nothing private may come into the chat */
    bool is_borrowed; /* the agent is another member's */
    bool can_recall;  /* there are memories, documents or pages within reach */
    Policies policies;
    json_t *mounts; /* of the skills that the chat has loaded; read with the rights */
    json_t *hooked; /* the extensions whose hooks apply, or NULL */
    bool network;
    Mode mode;
    Folder folder;
    int64_t max_steps;
    int64_t max_ms;

    Candidate *candidates; /* at least one */
    size_t n_candidates;
    PGresult *rows; /* holds the strings that the rest borrows */
} Lineup;

Lineup *lineup_load(Db *db, const Run *run, Cancel *cancel, GError **error);

/* Reads policies, mounts, mode, hooks and network afresh, leaving the prompt as it is. Fails if the
 * run's person may no longer use the agent or the project, or the chat has moved to another folder.
 */
bool lineup_refresh_rights(Lineup *lineup, Db *db, const Run *run, GError **error);

/* Roughly how many tokens the system prompt and the tools take. */
int64_t lineup_tokens(const Lineup *lineup);

void lineup_free(Lineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineup, lineup_free)
