/* link.h - A server, as one person reaches it for one piece of work. Use it from one thread. */
#pragma once

#include "common/cancel.h"
#include "common/db/rows.h"
#include "common/id.h"
#include "services/chat/web/scrubber.h"

typedef struct {
    Db *db;
    Cancel *cancel; /* never NULL */
    int64_t deadline;
    const char *person_id;
    Id id;               /* the connection's, which also names its folder */
    json_t *server;      /* as in servers.h, with the credentials that apply to this person */
    bool is_shared;      /* so nothing of the person's own may be used */
    bool is_personal;    /* something of theirs has been */
    bool speaks_for_all; /* the person manages the server */
    char *protocol;      /* these two are NULL until known */
    char *session;
    Scrubber *scrubber;
    PGresult *row; /* the connection as it was read; NULL for a server that is not saved */
    Cancel own_cancel;
} McpLink;

/* The server must be the person's or the team's. shared_chat_id and cancel may be NULL. */
McpLink *link_open(Db *db, const char *server_id, const char *person_id, const char *shared_chat_id,
                   Cancel *cancel, GError **error);

/* For a server that need not be saved, under a new id. */
McpLink *link_new(Db *db, const json_t *server, const char *person_id, Cancel *cancel);

/* Keeps a secret out of whatever is scrubbed. */
void link_hide(McpLink *link, const char *name, const char *value);

/* Both change what they are given. */
void link_scrub(const McpLink *link, json_t *value);
void link_scrub_error(const McpLink *link, GError *error);

/* Also stores the protocol and session, if they have changed. */
void link_close(McpLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(McpLink, link_close)
