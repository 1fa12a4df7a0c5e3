/* sandbox.h - Runs commands through the covey-sandbox of each folder's backend.
 *
 * Any thread may call; each call blocks. cancel may be NULL. A call fails with
 * APP_ERROR_UNAVAILABLE if there is no working sandbox, APP_ERROR_TOO_MANY if it has no room, and
 * APP_ERROR_CANCELLED once cancel is triggered. The messages suit a model as well as a person.
 */
#pragma once

#include "common/cancel.h"
#include "common/db/db.h"
#include "common/json.h"
#include "common/sandbox/folder.h"
#include "common/sandbox/trip.h"

/* Paths as a command sees them. It starts in the folder, which is made on first use. */
#define SANDBOX_FOLDER "/project"
#define SANDBOX_ORIGIN "/origin" /* in a worktree: its project's files, read-only */
#define SANDBOX_TREE "/tree"     /* see TREE_BESIDE */
#define SANDBOX_HOME "/home/agent"
#define SANDBOX_HISTORY "/history"
#define SANDBOX_INSIDE "/run/covey/covey-inside"

/* Run as argv[0], it gets no folder: Folder.id may be any id, and nothing is made on disk. */
#define SANDBOX_PARSER "/run/covey/covey-parse"

enum {
    SANDBOX_MAX_OUTPUT_BYTES = 64 * 1024 * 1024,
    SANDBOX_QUEUE_MS = 60 * 1000, /* the longest that a command waits for room */
    SANDBOX_MAX_MOUNTS = 32,
};

/* A stored bundle, which a command sees read-only. */
typedef struct {
    const char *digest;
    const char *path; /* absolute, and outside the command's other folders */
} SandboxMount;

/* With a url, a command's network leads only to this git repository: see
 * services/sandbox/proxy/remote.h. The command learns none of this. */
typedef struct {
    const char *url;           /* with no slash at its end */
    const char *authorization; /* the value of that header, on one line; may be NULL */
    bool pushes;               /* it may push, and not fetch */
} SandboxRemote;

/* What a command does with its folder's tree. One that is missing gives APP_ERROR_NOT_FOUND. */
typedef enum {
    TREE_INSIDE, /* works in it */
    TREE_MADE,   /* the same, and makes it if it is missing */
    TREE_BESIDE, /* works in the project's files, and sees the tree read-only */
} TreeUse;

/* Answers a command's question (question.h) on the thread that runs it. The question is an object
 * that anything in the command may have written. Returns a new object; a failure becomes {error}.
 */
typedef json_t *(*SandboxAnswer)(const json_t *question, void *answerer, GError **error);

/* That answer, or its failure, as the command is to get it. Caller frees. */
char *sandbox_find_answer(SandboxAnswer find, void *answerer, const json_t *question);

typedef struct {
    Folder folder;
    Id person;          /* whose share of the room it takes, besides the folder's; may be empty */
    const char *origin; /* the ids of its chat and run, for sandbox_stop_from(); may be NULL */
    const char *const *argv; /* text, up to a NULL; argv[0] is looked for in PATH */
    GBytes *input;           /* its standard input, under 51 MiB; may be NULL */
    int64_t timeout_ms;      /* 0 for the operator's limit, which also caps any other */
    size_t max_output;       /* bytes, on both streams together; 0 for the operator's limit */
    bool network;
    bool read_only;    /* it can change neither the folder nor its home */
    bool merge_errors; /* standard error goes into the output */
    bool sees_history; /* the folder's; only for Covey's own programs */
    bool needs_folder; /* if that is not there, it gets APP_ERROR_NOT_FOUND and none is made */
    TreeUse tree_use;
    const SandboxMount *mounts;
    size_t n_mounts;
    SandboxRemote remote;
    Db *db; /* with mounts: where to read a bundle that the sandbox lacks */

    bool may_ask; /* only under sandbox_run(), which then needs the next two */
    SandboxAnswer answer;
    void *answerer;

    Id model_relay; /* only the sandbox sets this, to name its model calls: see relay.h */

    bool in_terminal; /* only the sandbox sets this, and may_ask with it */

    /* Only the sandbox sets this: a part of the folder that is the command's home, always writable.
     * The folder's usual home is then read-only, at /home/shared. */
    const char *own_home;
} SandboxCommand;

/* Start with a zeroed one. The bytes are as the command wrote them, so they may not be text. */
typedef struct {
    GString *output;
    GString *errors;
    int exit_code;   /* 128 + N after signal N */
    char *limit_hit; /* a sentence that names the limit which ended it, or NULL */
} SandboxResult;

void sandbox_result_clear(SandboxResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxResult, sandbox_result_clear)

/* True if the command ran, however it ended. Whatever it started ends with it, as it does when
 * the call is cancelled. A command that finds no room waits a while for its turn. */
bool sandbox_run(const SandboxCommand *command, Cancel *cancel, SandboxResult *result,
                 GError **error);

/* Sends the sandbox those of the command's bundles that it lacks, without which it refuses with
 * APP_ERROR_CONFLICT. The calls here do that by themselves. */
bool sandbox_supply(const SandboxCommand *command, Cancel *cancel, GError **error);

/* Starts a command that outlives the call, with its errors merged into its output. Its time is
 * bounded by the operator's limit for background commands. */
bool sandbox_start(const SandboxCommand *command, Cancel *cancel, Id *job, GError **error);

typedef struct {
    Folder folder;
    Id job; /* or a run's id, for the command that it is waiting on */
    size_t offset;
    size_t max_bytes;
    int64_t wait_ms; /* for the command to end */
    bool stop;       /* end it first */
} SandboxReading;

/* Start with a zeroed one, and clear its result. */
typedef struct {
    SandboxResult result; /* its exit code means nothing while the command runs */
    bool running;
    size_t total_bytes; /* of output so far */
} SandboxProgress;

/* Another folder's job gives APP_ERROR_NOT_FOUND, as does one from before a restart. */
bool sandbox_read(const SandboxReading *reading, Cancel *cancel, SandboxProgress *progress,
                  GError **error);

/* Ends the folder's commands whose origin holds this id, or whose tree has it, without waiting. */
bool sandbox_stop_from(const Folder *folder, const char *origin_id, GError **error);

/* Ends the commands of the folder's tree, and deletes that: all of it or nothing. */
bool sandbox_remove_tree(const Folder *folder, Cancel *cancel, GError **error);

/* Sends a request to the folder's MCP server; services/sandbox/servers/asking.c has the question's
 * form. Returns the response, and sets protocol, which the caller frees, to the version agreed. */
json_t *sandbox_ask_server(const Folder *folder, const json_t *question, Cancel *cancel,
                           char **protocol, GError **error);

/* Makes one of the requests of services/sandbox/terminals/operations.c, and returns the answer's
 * label. Any bytes that follow are its "text". Where the request concerns all of a backend's
 * terminals, the folder is any id on that backend. */
json_t *sandbox_ask_terminals(const Folder *folder, const char *verb, const json_t *label,
                              Cancel *cancel, GError **error);

/* Makes one of the requests of services/sandbox/coding/operations.c, and returns the answer. */
json_t *sandbox_ask_coding(const Folder *folder, const char *verb, const json_t *label,
                           Cancel *cancel, GError **error);

/* Starts a request whose response the caller reads as it comes. Consumes the parcel. The patience
 * is what it needs beyond an ordinary request. */
Trip *sandbox_post(const Folder *folder, const char *verb, GString *parcel, Patience extra,
                   Cancel *cancel);

/* The next three concern the built-in sandbox. */

/* Stops an MCP server's processes, without waiting for them. */
bool sandbox_stop_server(const char *server_id, GError **error);

/* Returns why commands cannot run, or "" if they can; NULL if it does not answer. Caller frees. */
char *sandbox_check(void);

/* Its copy_report(), or NULL if it does not answer. Trust no part of it to be there. */
json_t *sandbox_report(void);

/* Ends the folder's commands and deletes its files. One that was never made is no failure. */
bool sandbox_remove_folder(const Folder *folder, Cancel *cancel, GError **error);
