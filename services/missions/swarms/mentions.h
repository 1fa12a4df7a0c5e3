/* mentions.h - Finds the messages in an agent's reply. Pure, and linear in the reply's length.
 *
 * "@name: text" sends the rest of its line. A block runs from <<SWARM_MSG:TO=name:START>>, or
 * <<SWARM_MSG:BROADCAST:START>>, to <<SWARM_MSG:END>>. Neither counts in code or in a quotation.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *to;   /* as written; "all" for a broadcast */
    char *text; /* trimmed, so it may be "" */
} Mention;

/* A new array of Mention, in order, which owns their text. */
GArray *mentions_parse(const char *reply);
