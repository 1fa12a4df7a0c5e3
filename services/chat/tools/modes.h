/* modes.h - What each mode of a chat lets its agent do.
 *
 * A mode changes neither the system prompt nor the tool list, which must stay the same from turn to
 * turn. The model is told of it in a message, and the gate holds it to that.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In the order of CHAT_MODES. */
typedef enum { MODE_GENERAL, MODE_BUILD, MODE_PLAN, MODE_DEBUG, N_MODES } Mode;

typedef enum {
    LEAVE_NONE,
    LEAVE_LIMITED, /* as its group's row says; the tool sees to that */
    LEAVE_FULL,
} Leave;

/* NULL is General. */
Mode mode_named(const char *name);

/* What a message says when the mode has become this one. */
const char *mode_guidance(Mode mode);

/* With LEAVE_NONE it sets error, in words for the model. */
Leave mode_leave(Mode mode, const char *tool, bool only_reads, GError **error);
