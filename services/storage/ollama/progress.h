/* progress.h - Follows the lines of JSON with which Ollama answers a pull. */
#pragma once

#include "common/json.h"

/* Start with a zeroed one. Ollama names each layer only as it reaches it, so the total grows. */
typedef struct {
    char *stage;
    int64_t completed_bytes;
    int64_t total_bytes;
    bool succeeded;
    json_t *layers; /* private: the last line about each, by its digest */
} PullProgress;

void pull_progress_clear(PullProgress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PullProgress, pull_progress_clear)

/* Takes the whole lines out of unread. Fails with APP_ERROR_UPSTREAM at one that tells of an error,
 * which may come at any point after a status of 200. */
bool pull_progress_read(PullProgress *progress, GString *unread, GError **error);
