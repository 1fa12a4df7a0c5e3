/* written.h - Tool calls that a model wrote into its answer, where the server did not parse them.
 *
 *   <tool_call>{"name": N, "arguments": {...}}</tool_call>, or <tool_use> or <function_call>
 *   <function=N><parameter=KEY>VALUE</parameter></function>, bare or in one of those tags
 *   {"tool_calls": [...]}
 *   <|channel|>commentary to=functions.N<|message|>{...}<|call|>   (Harmony)
 *
 * Closers are optional. Text is valid UTF-8 and ends with NUL.
 */
#pragma once

#include "services/chat/model/model.h"

typedef enum { MATCH_NO, MATCH_YES, MATCH_UNDECIDED } Match;

/* Whether the text begins as a call does. Reads only its first few bytes. */
Match written_begins(const char *text, bool opens_line);

/* Reads text that so begins. If it is calls, all to tools of the prompt, appends {name, arguments}
 * for each to calls and returns true. *length comes in as the text's, and goes out as how much was
 * read, in either case. */
bool written_read(const char *text, size_t *length, const Prompt *prompt, json_t *calls);
