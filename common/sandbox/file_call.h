/* file_call.h - Has the sandbox do something with a folder's files. Any thread may call. */
#pragma once

#include "common/json.h"
#include "common/sandbox/sandbox.h"

typedef struct {
    Folder folder;
    const char *verb;        /* see common/sandbox/files.h */
    const json_t *arguments; /* may be NULL */
    const char *only_under;  /* if set, the one folder in which it may write */
    const char *run;         /* whose edits it is about; may be NULL */
    GBytes *upload;          /* may be NULL */
    bool uses_history;       /* as every verb does that writes, or is about a run's edits */
    bool needs_folder;       /* see SandboxCommand */
    size_t max_bytes;
    int64_t timeout_ms;
} FileCall;

/* Start with a zeroed one. */
typedef struct {
    json_t *head; /* {text, path, diff?, data?} */
    GBytes *file; /* or NULL */
} FileReply;

void file_reply_clear(FileReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileReply, file_reply_clear)

/* Fails as sandbox_run() does, or with the verb's reason. */
bool file_call(const FileCall *call, Cancel *cancel, FileReply *reply, GError **error);
