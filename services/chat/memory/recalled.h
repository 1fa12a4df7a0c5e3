/* recalled.h - What a chat's turns have recalled, as far as a run's model may still be shown it. */
#pragma once

#include "common/chat/run_work.h"

typedef struct Recalled Recalled;

/* Reads the turns from first_turn to the run's. With is_borrowed, what is private stays out unless
 * a search found it, which its person had to allow. */
Recalled *recalled_load(Db *db, const Run *run, int64_t first_turn, bool is_borrowed,
                        GError **error);

/* The text that follows a call's result or, with no call_id, the turn's message; or NULL. */
const char *recalled_text(const Recalled *recalled, int64_t turn, const char *call_id);

void recalled_free(Recalled *recalled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recalled, recalled_free)
