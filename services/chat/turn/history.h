/* history.h - A chat's messages as the model is shown them.
 *
 * A message is rendered from its own row and those before it, so each prompt begins with the last
 * one, until a compaction starts afresh.
 */
#pragma once

#include "services/chat/memory/recalled.h"
#include "services/chat/turn/lineup.h"

/* Where a message stands in its chat. */
typedef struct {
    int64_t turn;
    int64_t version;
} Place;

typedef struct History History;

/* The summary, the instruction that was live when it was made, and everything since, up to and
 * including the run's own messages. Attachments too large to send together are
 * MODEL_ERROR_OVERFLOW. May wait for other runs to let go of theirs. If there is an open step,
 * nothing but the stored text is loaded. It consumes earlier, the run's last history or NULL, which
 * spares it fetching what that holds. */
History *history_load(Db *db, const Run *run, const Summary *summary, History *earlier,
                      Cancel *cancel, GError **error);

/* Puts what was recalled into the prompt, and into its count of tokens. It stays out of
 * history_message(), so no summary can keep it. */
void history_add_recalled(History *history, const Recalled *recalled);

/* The stored messages, without the summary. */
size_t history_length(const History *history);
const PromptMessage *history_message(const History *history, size_t index);
Place history_place(const History *history, size_t index);

/* The last reply, if the run made it and some of its calls have no result yet; otherwise NULL. */
const PromptMessage *history_open_step(const History *history, const Run *run, size_t *n_answered);

/* Roughly how many tokens a message takes, with what was recalled for it. */
int64_t history_message_tokens(const History *history, size_t index);

/* Roughly how many tokens a prompt takes, given those that come before the history. */
int64_t history_tokens(const History *history, int64_t fixed_tokens);

/* What the provider counted for the last reply since the summary, with its prompt; or 0. */
int64_t history_counted_tokens(const History *history);

/* Sets the prompt's messages, with the reasoning that is still good for this model and no other.
 * They are borrowed until the next call. */
void history_fill(History *history, const Candidate *candidate, Prompt *prompt);

/* The key under which to store the reasoning of that model's next reply. Caller frees. */
char *history_replay_key(const History *history, const Candidate *candidate);

void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
