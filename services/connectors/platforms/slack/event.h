/* event.h - Reads what Slack sends, which is the same by webhook and by Socket Mode.
 *
 * An address is {channel, thread_ts?}, or {user} for a DM whose channel is not known yet. A context
 * is {response_url} for a slash command, and {user} for a button.
 */
#pragma once

#include "services/connectors/in/inbox.h"

#define SLACK_COMMAND "/covey"

typedef struct {
    Inbound inbound; /* without a key if nothing is to be stored */
    json_t *answer;  /* to go with the acknowledgement; may be NULL */

    /* What inbound points to. The rest of it is borrowed from the payload. */
    char *key;
    char *conversation;
    char *text;
    json_t *address;
    json_t *files;
    json_t *context;
} SlackEvent;

/* Fills a zeroed event from any JSON at all. No I/O. */
void slack_event_read(SlackEvent *event, const Bot *bot, const json_t *payload);

void slack_event_clear(SlackEvent *event);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlackEvent, slack_event_clear)

/* Reads and commits. Returns the answer, which may be json_null(), or NULL if it must not be
 * acknowledged. */
json_t *slack_event_take(Db *db, const Bot *bot, const json_t *payload, GError **error);

/* What to call the person with this profile, borrowed from it; NULL if it does not say. */
const char *slack_profile_name(const json_t *profile);
