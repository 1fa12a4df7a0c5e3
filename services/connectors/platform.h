/* platform.h - A chat platform is one folder under platforms/, and one row in platforms.c.
 *
 * It only translates: who may talk, what is stored, ordering, retries and streaming are the same
 * for all. Its functions block, may run on several threads at once, and make their requests through
 * session_send(). They fail with a PLATFORM_ERROR, or pass on any other error that they are given.
 */
#pragma once

#include "common/api/operation.h"
#include "services/connectors/in/inbox.h"
#include "services/connectors/markup/markup.h"
#include "services/connectors/session.h"

typedef struct {
    const char *label;
    const char *value; /* at most 64 bytes; comes back as Inbound.button */
} Button;

/* One message. Whatever it holds, it must notify nobody by mention. */
typedef struct {
    const char *text;      /* one part from markup_render(), so it fits */
    bool plain;            /* text is that part's plain form, to be shown as it is */
    const char *key;       /* 24 letters and digits, the same each time that this part is tried */
    const char *reply_to;  /* an Inbound.message_id; from here on, all may be NULL or 0 */
    const json_t *context; /* an Inbound.context: answer that, and only to its sender if possible */
    const Button *buttons; /* an edit without any removes them */
    size_t n_buttons;
} Post;

typedef struct {
    const char *name;
    const char *media_type;
    GBytes *bytes;
    const char *key; /* as a Post's */
} Upload;

/* An address is an Inbound's. A function that is given one to change may note things in it, such as
 * a thread that it has made, and those are stored. */
struct Platform {
    const char *kind;
    const char *label;
    const char *api_base;
    const Shape *credentials;   /* all text; each field's `about` says where to find it */
    const Dialect *dialect;     /* NULL to send text whole, as it is */
    const char *command_prefix; /* what people type before a command's name; NULL for a slash */
    size_t max_upload_bytes;
    int64_t typing_ms; /* how often typing() is called while a run works; 0 for once */
    int64_t edit_ms;   /* the least time between edits of a streamed reply; 0 not to stream */
    int64_t
        idempotent_ms; /* for so long, a second post or upload with the same key makes nothing */

    /* Setting up */

    /* A new list of guide_add_step(). The bot may have no credentials yet. */
    json_t *(*guide)(const Bot *bot);
    /* Asks who the credentials belong to. A new object with at least `name`, and `url` if there is
     * a link that opens a chat with the bot. */
    json_t *(*identify)(Session *session, GError **error);
    /* Registers webhook and commands, each time that the connector starts. May be NULL. */
    bool (*enrol)(Session *session, GError **error);
    /* After identify() has worked: adds a finding_add() for each other thing that can be wrong. */
    void (*check)(Session *session, json_t *findings);

    /* In */

    /* Takes a webhook, whose body is request->upload: checks that it is genuine, or fails with
     * APP_ERROR_UNAUTHENTICATED; calls inbox_add(); and returns the answer, or json_null() for an
     * empty one. It makes no request of its own. The bot may have no identity yet. */
    json_t *(*receive)(const Bot *bot, Request *request, GError **error);
    /* Whether it needs a connection of its own. May be NULL. */
    bool (*listens)(const Bot *bot);
    /* Holds that connection, and calls inbox_add() before it acknowledges anything. Returns true to
     * be called again at once, and false to be called again after a growing pause, which is long
     * after PLATFORM_ERROR_UNAUTHORIZED or _REFUSED. */
    bool (*listen)(Session *session, GError **error);
    /* For events without a sender_name. Returns it, to be freed, or NULL. May be NULL. */
    char *(*sender_name)(Session *session, const char *sender_id);
    /* Fetches one of Inbound.files, or fails with APP_ERROR_TOO_LARGE past MAX_UPLOAD_BYTES. */
    GBytes *(*download)(Session *session, const json_t *file, GError **error);

    /* Out */

    /* Returns the new message's id, to be freed; "" if it has none. */
    char *(*post)(Session *session, json_t *address, const Post *post, GError **error);
    bool (*edit)(Session *session, json_t *address, const char *message_id, const Post *post,
                 GError **error);
    bool (*upload)(Session *session, json_t *address, const Upload *upload, GError **error);
    /* Looks for the post with this key, made since that Unix time, and sets message_id if it is
     * there. Any failure but PLATFORM_ERROR_RETRY means that nobody can tell. May be NULL. */
    bool (*recall)(Session *session, const json_t *address, const char *key, int64_t since,
                   char **message_id, GError **error);
    /* Shows that the bot is at work on the message reply_to, which may be NULL; or, with false,
     * that it has finished. May be NULL. */
    void (*typing)(Session *session, json_t *address, const char *reply_to, bool on);
};

/* Up to a NULL. */
extern const Platform *const platforms[];

const Platform *platform_find(const char *kind, GError **error);

/* The commands that every platform has, up to one without a name. */
typedef struct Visit Visit;
typedef struct {
    const char *name;
    const char *about;
    bool (*handle)(Visit *visit, GError **error);
} ChatCommand;
extern const ChatCommand chat_commands[];

/* In any case; NULL if there is none of that name. */
const ChatCommand *chat_command_named(const char *name);

/* For guide(). copy is something to paste, such as a manifest; it and url may be NULL. */
void guide_add_step(json_t *steps, const char *text, const char *url, const char *copy);

/* For check(). name is what was checked. problem, which is NULL if all is well, says what to do
 * about it; the second takes it from how works() fails. */
void finding_add(json_t *findings, const char *name, const char *problem);
void finding_try(json_t *findings, Session *session, const char *name,
                 bool (*works)(Session *session, GError **error));
