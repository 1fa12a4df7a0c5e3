/* retelling.h - A prompt for a model that is offered no tools: calls and results become text. */
#pragma once

#include "services/chat/model/model.h"

/* Starts zeroed. */
typedef struct {
    Prompt prompt;
    PromptMessage *messages;
    GStringChunk *texts;
} Retelling;

/* The result lives as long as both arguments. */
const Prompt *retell(const Prompt *prompt, Retelling *retelling);

void retelling_clear(Retelling *retelling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Retelling, retelling_clear)
