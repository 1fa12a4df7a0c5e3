/* installed.h - The extensions table.
 *
 * An extension is an MCP server with a manifest. The server's row has the same id, and holds its
 * owner, scope, digest and fields, and whether it is on. Only installed_find() checks rights.
 */
#pragma once

#include "common/api/request.h"

typedef struct {
    json_t *server; /* as services/chat/mcp/servers.h has it */
    json_t *manifest;
    bool has_failed; /* Covey turned it off */
} Installed;

typedef enum { INSTALLED_TO_USE, INSTALLED_TO_CHANGE } InstalledNeed;

/* The one that the request's path names, if its caller may have it. In a transaction, one to change
 * is locked. */
Installed *installed_find(const Request *request, InstalledNeed need, GError **error);

/* The rest need a transaction. */

Installed *installed_lock(Db *db, const char *id, GError **error);

/* Adds or replaces it, with its tools as its server listed them, and its skills. */
bool installed_save(Db *db, const Installed *installed, const json_t *tools, GError **error);

/* Stores its server, turned on or off. failure says why Covey did so, or is NULL. */
bool installed_switch(Db *db, Installed *installed, bool enabled, const char *failure,
                      GError **error);

void installed_free(Installed *installed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Installed, installed_free)
