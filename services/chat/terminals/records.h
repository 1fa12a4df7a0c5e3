/* records.h - The terminals table, and keeping it in step with the sandbox.
 *
 * A record is a terminal as the API shows it to one person. Calls block.
 */
#pragma once

#include "common/cancel.h"
#include "common/db/rows.h"
#include "common/id.h"
#include "common/sandbox/terminal.h"

/* Those that `users me` may see. */
#define SELECT_TERMINALS                                                                           \
    "SELECT t.id, t.project_id, t.owner_id, t.chat_id, t.name, t.command, t.network, t.status,"    \
    " t.exit_code, t.reason, t.result, t.created_at, t.id AS _cursor,"                             \
    " CASE WHEN may(p, me.id, 'participate') AND me.role <> 'viewer' THEN 'participate'"           \
    "  ELSE 'view' END AS access"                                                                  \
    " FROM terminals t JOIN projects p ON p.id = t.project_id"                                     \
    " JOIN users me ON may(p, me.id, 'view')"

enum { TERMINALS_MAX_AWAITED = 200 };

#define TERMINAL_IDS_FIELD                                                                         \
    "ids", FIELD_ID, .list = true, .max_items = TERMINALS_MAX_AWAITED, .about = "The terminals."
#define TERMINAL_COUNT_FIELD                                                                       \
    "count", FIELD_INTEGER,                                                                        \
        .optional = true, .min = 1, .max = TERMINALS_MAX_AWAITED,                                  \
        .about = "How many must have finished: 1 for the first. By default, all."
#define TERMINAL_NAME_FIELD                                                                        \
    "name", FIELD_LINE, .optional = true, .max = 100, .about = "What people call it."
#define TERMINAL_SENDING_FIELDS                                                                    \
    { "text", FIELD_TEXT, .max = TERMINAL_MAX_CHARS,                                               \
      .about = "What to paste. Control characters are left out." },                                \
        { "enter", FIELD_BOOLEAN, .fallback = "true", .about = "Press Enter after it." },          \
        { TERMINAL_MARKER_FIELD },                                                                 \
    {                                                                                              \
        TERMINAL_READY_FIELD                                                                       \
    }

/* Who is asking, and what ends their waits. */
typedef struct {
    Db *db;
    const char *person;
    Cancel *cancel; /* may be NULL */
} TerminalUser;

typedef struct {
    const char *project_id;
    const char *name; /* these three may be NULL */
    const char *command;
    const char *marker;
    bool network;
    int columns; /* 0 for the usual size */
    int rows;
    const char *chat_id; /* these two are set if an agent opens it */
    const char *run_id;
    Id tree; /* the worktree of that agent's task, if it has one */
} NewTerminal;

json_t *terminals_open(const TerminalUser *user, const NewTerminal *wanted, GError **error);

/* The record as it is stored. Without the right to view its project, APP_ERROR_NOT_FOUND. */
json_t *terminals_find(const TerminalUser *user, const char *id, GError **error);

/* The same as a list, in their order and without repeats. */
json_t *terminals_find_all(const TerminalUser *user, const json_t *ids, GError **error);

/* Fails unless the record's reader may type into it. */
bool terminals_check_use(const json_t *record, GError **error);

/* Waits until this many of the terminals have a result, and stores how they all stand. */
bool terminals_await(const TerminalUser *user, const json_t *ids, size_t wanted, int64_t wait_ms,
                     GError **error);

/* Stores how the running terminals stand that the person may see, in one project or, with NULL,
 * all.
 */
bool terminals_refresh(const TerminalUser *user, const char *project_id, GError **error);

/* Stores the sandbox's states of these terminals. Any that has none is lost. */
bool terminals_store(Db *db, const json_t *ids, const json_t *states, GError **error);

/* Makes a request of the sandbox about the record's terminal, and stores any state that it gives.
 * The fields are as services/sandbox/terminals/operations.c has them. */
json_t *terminals_ask(const TerminalUser *user, const json_t *record, const char *verb,
                      const json_t *fields, GError **error);

/* The request "read". A log that is gone reads as dropped. */
json_t *terminals_read(const TerminalUser *user, const json_t *record, const json_t *fields,
                       GError **error);

/* The end of what was printed between two offsets, as clean text; end is negative for no limit. */
json_t *terminals_read_tail(const TerminalUser *user, const json_t *record, int64_t from,
                            int64_t end, size_t max_bytes, GError **error);

/* Runs a command in its shell, and returns terminals_read_tail() of its output so far. */
json_t *terminals_run(const TerminalUser *user, const json_t *record, const char *command,
                      int64_t wait_ms, size_t max_bytes, GError **error);

/* Returns once it has ended. One that had is no failure. */
bool terminals_close(const TerminalUser *user, const json_t *record, const char *reason,
                     GError **error);

/* Closes it, and deletes its row. */
bool terminals_delete(const TerminalUser *user, const json_t *record, GError **error);
