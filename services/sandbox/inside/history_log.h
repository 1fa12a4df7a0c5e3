/* history_log.h - What one turn changed: each file as it was before the turn, and after it. */
#pragma once

#include "common/error.h"
#include "common/json.h"

#include <sys/stat.h>

/* A file at one moment. */
typedef struct {
    bool exists;
    mode_t mode;
    const GString *content; /* NULL if there is no copy of it */
} Version;

typedef struct {
    const char *path;
    Version before;
    Version after;
} Change;

typedef struct Log Log;

/* Empty if the run has none, or no longer. */
Log *log_open(const char *run);
void log_free(Log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Log, log_free)

/* is_shared says that the change may be another turn's. */
void log_add(Log *log, const Change *change, bool is_shared);
void log_mark_incomplete(Log *log);
bool log_is_complete(const Log *log);

/* Returns its number of files. A new log pushes out the oldest. */
int64_t log_save(Log *log);

/* {complete, items: [{path, status, problem}]}, by path. */
json_t *log_describe(const Log *log);

/* A listed file's two versions; clear them with change_clear(). */
bool log_load(const Log *log, const char *path, Change *change, GError **error);
void change_clear(Change *change);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

/* Puts bytes in a file of the history, all at once but without waiting for the disk. */
bool history_put(const char *path, const GString *bytes);
