/* slack.h - Slack's row, and the functions in it, whose contracts are in platform.h. */
#pragma once

#include "services/connectors/platform.h"

extern const Platform slack_platform;

/* setup.c */
json_t *slack_guide(const Bot *bot);
json_t *slack_identify(Session *session, GError **error);
bool slack_enrol(Session *session, GError **error);
void slack_check(Session *session, json_t *findings);
bool slack_listens(const Bot *bot);

/* webhook.c */
json_t *slack_receive(const Bot *bot, Request *request, GError **error);
/* The payload in a webhook's body, as a new value. */
json_t *slack_parse_webhook(GBytes *body, GError **error);

/* socket.c */
bool slack_listen(Session *session, GError **error);

/* files.c */
GBytes *slack_download(Session *session, const json_t *file, GError **error);
bool slack_upload(Session *session, json_t *address, const Upload *upload, GError **error);

/* messages.c */
/* Notes its channel in an address that has only a person. */
bool slack_settle_address(Session *session, json_t *address, GError **error);
char *slack_post(Session *session, json_t *address, const Post *post, GError **error);
bool slack_edit(Session *session, json_t *address, const char *message_id, const Post *post,
                GError **error);
bool slack_recall(Session *session, const json_t *address, const char *key, int64_t since,
                  char **message_id, GError **error);
void slack_show_work(Session *session, json_t *address, const char *reply_to, bool on);
