/* history.h - A chat's messages as the model is shown them.
 *
 * A message is rendered from its own row and those before it, so each turn's prompt begins with the
 * last one's.
 */
#pragma once

#include "common/chat/run_work.h"
#include "services/chat/model/model.h"

typedef struct History History;

/* Everything up to and including the run's own messages. Attachments too large to send together are
 * MODEL_ERROR_OVERFLOW. May wait for other runs to let go of theirs. */
History *history_load(Db *db, const Run *run, Cancel *cancel, GError **error);

/* Sets the prompt's messages, with the reasoning that was made under this key and no other. They
 * are borrowed until the next call. */
void history_fill(History *history, const char *replay_key, Prompt *prompt);

void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
