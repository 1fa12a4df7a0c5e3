/* hooks.h - Calls the hooks of the extensions that apply to a run.
 *
 * A hook is an MCP tool with a reserved name. It may let a thing be, refuse it, or give another
 * text in its place; it can approve nothing. One that fails counts as a refusal. Any thread may
 * call, with a Db of its own.
 */
#pragma once

#include "common/chat/run_work.h"

/* SQL for Hooks.extensions, for `runs r` in `chats c`; NULL if none has a hook. The team's come
 * last, so that they have the last word. */
#define SELECT_HOOKED                                                                              \
    "SELECT json_agg(json_build_object('id', e.id, 'name', s.name, 'hooks', e.manifest->'hooks',"  \
    "  'seconds', e.manifest->'hook_seconds') ORDER BY s.scope = 'team', e.id) FROM extensions e"  \
    " JOIN mcp_servers s USING (id) WHERE e.has_hooks AND s.enabled"                               \
    " AND (s.scope = 'team' OR (s.owner_id = r.owner_id AND NOT c.shared))"

enum { MAX_HOOK_TEXT_BYTES = MAX_MESSAGE_BYTES };

typedef enum {
    HOOK_INBOUND,
    HOOK_BEFORE_TOOL,
    HOOK_AFTER_TOOL,
    HOOK_OUTBOUND,
    HOOK_TURN_ENDED,
} HookPoint;

typedef struct {
    const json_t *extensions; /* may be NULL */
    const Run *run;
    Db *db;
    Cancel *cancel; /* may be NULL */
    bool shared;
} Hooks;

bool hooks_has(const json_t *extensions, HookPoint point);

/* Shows the event to each hook in turn, with the run's ids added. A hook that replaces its "text"
 * does so for those after it, and for the caller. The first refusal or failure is
 * APP_ERROR_FORBIDDEN, in a sentence that names the extension; the only other error is
 * APP_ERROR_CANCELLED. */
bool hooks_ask(const Hooks *hooks, HookPoint point, json_t *event, GError **error);

/* The same where their answers do not matter. */
void hooks_tell(const Hooks *hooks, HookPoint point, json_t *event);
