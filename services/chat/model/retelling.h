/* retelling.h - A prompt without what a model does not take, which becomes text. */
#pragma once

#include "services/chat/model/model.h"

/* Starts zeroed. */
typedef struct {
    Prompt prompt;
    PromptMessage *messages;
    GStringChunk *texts;
} Retelling;

/* Whether the person's messages of earlier turns hold any. */
bool has_earlier_files(const Prompt *prompt);

/* The result of each lives as long as both arguments. */
const Prompt *retell_without_tools(const Prompt *prompt, Retelling *retelling);
const Prompt *retell_without_earlier_files(const Prompt *prompt, Retelling *retelling);

void retelling_clear(Retelling *retelling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Retelling, retelling_clear)
