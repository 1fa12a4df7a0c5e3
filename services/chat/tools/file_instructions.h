/* file_instructions.h - What a project tells the agents that work in it. */
#pragma once

#include "common/cancel.h"
#include "common/sandbox/folder.h"

/* Appends the folder's AGENTS.md, or else its CLAUDE.md, to a system prompt; or, if that cannot be
 * read, a sentence that says so. window is the model's, in tokens, or 0 if unknown. Blocks on the
 * sandbox. */
void file_instructions_append(GString *prompt, Folder folder, int64_t window, Cancel *cancel);
