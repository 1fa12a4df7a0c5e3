/* edits.h - Has the sandbox keep what a run's tools change, so that its turn can be undone.
 *
 * None of this can fail the tool. The sandbox itself marks a turn in which it missed something.
 */
#pragma once

#include "common/sandbox/file_call.h"
#include "services/chat/tools/tool.h"

/* Call before a command that may take this long and, if it returns true, edits_end() after it,
 * however it ended. Only a project's commands are watched. */
bool edits_begin(const ToolCall *call, int64_t timeout_ms);
void edits_end(const ToolCall *call);

/* Call for a command that may go on after its tool has returned, where nothing watches it. */
void edits_note_gap(const ToolCall *call);

/* Call with the reply of a verb that has changed a file. */
void edits_note(const ToolCall *call, const FileReply *reply);
