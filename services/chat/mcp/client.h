/* client.h - Calls MCP servers for a person. Nothing here asks the gate.
 *
 * Any thread may call; each call blocks. cancel may be NULL. APP_ERROR_UPSTREAM is the server's
 * fault: it does not start, dies, is too slow or breaks the protocol. APP_ERROR_INVALID is its
 * refusal of a tool's name or arguments. APP_ERROR_UNAVAILABLE and APP_ERROR_TOO_MANY are the
 * database's or the sandbox's. Credentials are scrubbed from all that comes back.
 */
#pragma once

#include "common/cancel.h"
#include "common/db/rows.h"

typedef struct {
    const char *server_id; /* APP_ERROR_NOT_FOUND unless it is enabled, and theirs or the team's */
    const char *person_id;
    const char *shared_chat_id; /* if set, nothing of the person's own is used */
    const char *tool;           /* the server's own name for it */
    const json_t *arguments;
    const json_t *schema; /* of the arguments, for those that go into headers; may be NULL */
    int64_t timeout_ms;   /* 0 for the server's own limit, which also caps any other */
} McpCall;

/* Returns the result as the server gave it: {content, structuredContent?, isError?}. */
json_t *mcp_call(Db *db, const McpCall *call, Cancel *cancel, GError **error);

/* Reads a saved server's tools as this person, and stores them or why it failed. */
bool mcp_refresh(Db *db, const char *server_id, const char *person_id, Cancel *cancel,
                 GError **error);

/* Returns all the tools, as it describes them, of a server that need not be saved (see servers.h).
 * A command runs in a folder of its own, and both are gone afterwards. */
json_t *mcp_try(Db *db, const json_t *server, const char *person_id, Cancel *cancel,
                GError **error);
