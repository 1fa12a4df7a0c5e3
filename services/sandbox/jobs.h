/* jobs.h - Shares the sandbox's room between folders and people, and remembers background commands.
 *
 * Any thread may call. A wait ends early if the peer of caller_fd goes.
 */
#pragma once

#include "services/sandbox/command/process.h"

typedef enum {
    JOB_FOREGROUND, /* waits for room */
    JOB_FILES,      /* the same, in room of its own, so that it never waits for a long command */
    JOB_BACKGROUND, /* is refused if there is none, and can be read for a while after its end */
    JOB_SERVER,     /* an MCP server or a coding agent: waits for room of its own */
    JOB_TERMINAL,   /* is refused if there is none of its own */
    JOB_REMOVAL,    /* stops the folder's other jobs, and has the folder to itself */
} JobKind;

typedef struct {
    Id id;
    Folder folder;
    Id person; /* empty if unknown */
    char origin[2 * sizeof(Id)];
    JobKind kind;
    enum { JOB_WAITING, JOB_RUNNING, JOB_ENDED } state;
    _Atomic bool stopped; /* its own thread reads this without the lock */
    int stop_fd;          /* becomes readable when the job is to stop */
    Outcome outcome;
} Job;

/* Returns a running job, which holds its room until job_end(). person may be NULL. */
Job *job_admit(const Folder *folder, const Id *person, JobKind kind, int caller_fd, GError **error);
void job_end(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_end)

/* How many of this kind one person, or one folder, may run. */
int jobs_room_in_share(JobKind kind);

/* The first labels a job; the second is as sandbox_stop_from(). */
void job_set_origin(Job *job, const char *origin);
void jobs_stop_from(const Folder *folder, const char *origin_id);

/* As sandbox_read(). */
bool jobs_read(const SandboxReading *reading, int caller_fd, SandboxProgress *progress,
               GError **error);

/* Gives the commands that somebody waits for COVEY_DRAIN_MS to end, and then stops every job. */
void jobs_drain(void);
