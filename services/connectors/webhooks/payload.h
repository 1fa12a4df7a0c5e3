/* payload.h - What an inbound webhook's body says, and how much of it a model is shown. */
#pragma once

#include "services/connectors/webhooks/signing.h"

enum { MAX_EVENT_CHARS = 100, MAX_SHOWN_BYTES = 32 * 1024 };

typedef struct {
    char *event; /* such as issues.opened; "" unless it has a name that payload_is_event() */
    int hops;    /* how many webhooks' runs led to it, if it is one of Covey's events */
    Scheme scheme;
    char *text;
    json_t *json; /* NULL if it is other text */
} Payload;

/* Fills a zeroed payload, which is the caller's to clear whatever the result. github_event is the
 * header X-GitHub-Event, or "". */
bool payload_read(Payload *payload, Scheme scheme, GBytes *body, const char *github_event,
                  GError **error);

/* The prompt, and then the payload, fenced and within MAX_SHOWN_BYTES. It may shorten the
 * payload's json to that end. Caller frees. */
char *payload_message(Payload *payload, const char *prompt);

/* The payload alone, within the same limit, as a workflow's input. Caller frees. */
char *payload_input(Payload *payload);

void payload_clear(Payload *payload);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Payload, payload_clear)

bool payload_is_event(const char *name);

/* Whether a list of names lets the event through. An empty list lets all through, and `issues`
 * covers `issues.opened`. */
bool payload_is_wanted(const Payload *payload, const json_t *names);
