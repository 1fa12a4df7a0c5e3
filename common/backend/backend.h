/* backend.h - The places where a project's files may live, and the kinds that there are.
 *
 * A kind is only a way to reach a covey-sandbox, and perhaps to start it. That does the isolating,
 * so all that the built-in sandbox can do works on every kind. Any thread may call; calls block.
 */
#pragma once

#include "common/backend/way.h"
#include "common/db/rows.h"

#define BACKEND_PORT 8472 /* at which covey-backend serves HTTPS unless told otherwise */

typedef struct BackendKind BackendKind;

typedef struct {
    Id id;
    const BackendKind *kind;
    json_t *settings; /* with its secrets, if they can be read; "key" signs its requests */
    bool is_unused;   /* by any project */
    bool is_visited;  /* connecting must replace no sandbox: see link_visit() */
} Backend;

typedef struct {
    const char *text;
    const char *command; /* may be NULL */
} BackendStep;

struct BackendKind {
    const char *name;
    const char *title;
    const char *about;
    const BackendStep *steps;    /* of setting it up, up to a zeroed one */
    const char *const *required; /* the settings that an admin gives, each list up to a NULL */
    const char *const *optional;

    /* Checks and tidies the settings, and adds the defaults and keys that are missing. */
    bool (*prepare)(json_t *values, GError **error);

    /* Fills in the way, after starting the sandbox if it must. Fails with a cause for an admin,
     * as APP_ERROR_FORBIDDEN if trying again soon would do harm or no good. */
    bool (*connect)(const Backend *backend, Way *way, GError **error);

    /* Stops what connect started, and leaves the files. May be NULL. */
    bool (*stop)(const Backend *backend, GError **error);
};

extern const BackendKind backend_remote, backend_ssh, backend_container;

/* Up to a NULL. */
extern const BackendKind *const backend_kinds[];

/* NULL if there is none of that name. */
const BackendKind *backend_kind(const char *name);

/* What backend_read() needs of a row b. */
#define BACKEND_COLUMNS                                                                            \
    "b.id, b.kind, b.settings, b.sealed_secrets,"                                                  \
    " NOT EXISTS (SELECT FROM projects WHERE backend = b.number) AS is_unused"

/* Fills a zeroed one from the first row. */
void backend_read(const PGresult *rows, Backend *backend);

void backend_clear(Backend *backend);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backend, backend_clear)

/* For prepare. The first takes the value, and keeps it only if the setting is missing. The second
 * fails with "NAME must be WANTED." unless the whole setting matches. */
void backend_default(json_t *values, const char *name, json_t *value);
bool backend_expect(const json_t *values, const char *name, const char *pattern, const char *wanted,
                    GError **error);

/* Makes "url" an HTTPS origin, at usual_port if it names none. */
bool backend_clean_url(json_t *values, int usual_port, GError **error);
