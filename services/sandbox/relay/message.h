/* message.h - Reads one HTTP request to the model relay, from bytes that arrive cut at any point.
 */
#pragma once

#include "common/json.h"

/* Start with a zeroed one. */
typedef struct {
    json_t *head;  /* {method, target, headers}, with names in lower case; NULL until it is whole */
    GString *body; /* as much as has come, without the framing of chunks */
    bool is_whole;

    size_t left; /* of the body, or of its present chunk */
    bool in_chunks;
} Message;

void message_clear(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)

/* Takes what it can from the start of unread. Fails with APP_ERROR_MALFORMED or _TOO_LARGE. */
bool message_feed(Message *message, GString *unread, GError **error);

/* Its value, or NULL. The name is in lower case. */
const char *message_header(const Message *message, const char *name);
