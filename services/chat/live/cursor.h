/* cursor.h - How much of a chat one listener has seen, and what to tell it next.
 *
 * A cursor is also the id of each event, so a listener can resume on any copy of the service with
 * nothing kept for it in between. This file does no I/O.
 */
#pragma once

#include "common/json.h"

typedef struct {
    int64_t version; /* it has had the chat's changes up to this one */
    int64_t draft;   /* the draft being streamed, or 0 */
    size_t text;     /* bytes of that draft that it has had */
    size_t reasoning;
} Cursor;

/* Caller frees. */
char *cursor_format(const Cursor *cursor);
bool cursor_parse(const char *text, Cursor *cursor);

/* Gets each event for the listener, with the cursor already moved past it. */
typedef struct {
    void (*emit)(const char *name, const json_t *event, void *data);
    void *data;
} Emitter;

/* Takes a change, {kind, version, draft, record}, that is newer than the cursor. Whatever else lies
 * between the two must have been superseded. */
void cursor_take_change(Cursor *cursor, const json_t *change, const Emitter *out);

/* Takes a piece of a draft: {draft, run_id, text, text_at, reasoning, reasoning_at}. Skips what the
 * listener has had, and any other draft. Returns false if an earlier piece is missing. */
bool cursor_take_piece(Cursor *cursor, const json_t *piece, const Emitter *out);

/* Makes one piece say what it and a later one do. Returns false, and changes nothing, if they are
 * not both pieces, do not adjoin, or would be told in another order. */
bool cursor_join_pieces(json_t *piece, const json_t *later);
