/* render.h - What a model is shown beside a message's words: its sender, files, mode and time. */
#pragma once

#include "services/chat/turn/attached.h"

/* There is a message for each of history.c's rows. The new text of one that gets more is kept in
 * texts. attached may be NULL. */
void render_messages(const PGresult *rows, Attached *attached, PromptMessage *messages,
                     GStringChunk *texts);
