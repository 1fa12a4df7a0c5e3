/* lineup.h - What a chat's agent brings to a turn: its system prompt, and the models to try. */
#pragma once

#include "common/chat/run_work.h"
#include "services/chat/model/model.h"

typedef struct {
    Endpoint endpoint;
    GError *unusable; /* if set, why it cannot be called */
    const char *model;
    char *replay_key;          /* equal only for the same provider, model and system prompt */
    int64_t max_output_tokens; /* 0 for no limit of ours */
    double input_price;        /* dollars for a million tokens, or PRICE_UNKNOWN */
    double output_price;
    double cached_price;
} Candidate;

typedef struct {
    char *system;
    const char *effort;
    Candidate *candidates; /* at least one */
    size_t n_candidates;
    PGresult *rows; /* holds the strings that the rest borrows */
} Lineup;

Lineup *lineup_load(Db *db, const Run *run, GError **error);

void lineup_free(Lineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineup, lineup_free)
