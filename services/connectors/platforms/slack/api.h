/* api.h - Calls to Slack's Web API, within its rates. Any thread may call. */
#pragma once

#include "services/connectors/session.h"

#define SLACK_API_BASE "https://slack.com/api"
#define SLACK_JSON_HEADER "Content-Type: application/json; charset=utf-8"

typedef enum {
    SLACK_AUTH_TEST,
    SLACK_OPEN_CONNECTION,
    SLACK_OPEN_DM,
    SLACK_POST_MESSAGE,
    SLACK_POST_EPHEMERAL,
    SLACK_UPDATE,
    SLACK_HISTORY,
    SLACK_REPLIES,
    SLACK_ADD_REACTION,
    SLACK_REMOVE_REACTION,
    SLACK_FILE_INFO,
    SLACK_BEGIN_UPLOAD,
    SLACK_COMPLETE_UPLOAD,
    SLACK_USER_INFO,
} SlackMethod;

/* Takes over arguments, which may be NULL. Returns the answer if it is `ok`, as a new object, with
 * the token's `scopes` added if Slack named them. */
json_t *slack_call(Session *session, SlackMethod which, json_t *arguments, GError **error);

/* The same, for a call whose answer says nothing more. */
bool slack_do(Session *session, SlackMethod method, json_t *arguments, GError **error);

/* Sends to an address that Slack gave, such as a file's, and fails unless it answers 200. */
bool slack_send(Session *session, const PlatformRequest *request, PlatformResponse *response,
                GError **error);

/* Whether url, which may be NULL, is Slack's or on the host of api_base. Anyone who has the signing
 * secret can put any address in an event, so no other is ever called. */
bool slack_owns_url(const char *api_base, const char *url);

/* "Authorization: Bearer ...", to be freed. */
char *slack_authorization(const Bot *bot, const char *credential);
