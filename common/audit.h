/* audit.h - The audit_log table: who did what. Only retention removes from it.
 *
 * Admins read it, so an entry holds ids and settings, and never text that somebody wrote. Each
 * function joins the caller's transaction if there is one, so that deed and entry commit together.
 */
#pragma once

#include "common/api/operation.h"

typedef struct {
    const char *action;  /* "noun verb" */
    const char *user_id; /* from here on, all may be NULL or 0 */
    const char *run_id;  /* if an agent acted for that person */
    const char *subject_id;
    const json_t *details;
    const char *address;
    bool refused;
} AuditEntry;

bool audit_add(Db *db, const AuditEntry *entry, GError **error);

/* Enters the request's operation, if its row asks for that and it has not been entered yet. The
 * subject is the path's id, or else the output's. The dispatcher calls this after the handler; one
 * with a transaction of its own calls it there. A public operation's handler sets request->user
 * once it knows who is calling. */
bool audit_success(Request *request, const json_t *output, GError **error);

/* Enters a request that failed for want of rights, or with a wrong password. */
void audit_refusal(Request *request, const GError *cause);
