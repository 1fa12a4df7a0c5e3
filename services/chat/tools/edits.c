#include "services/chat/tools/edits.h"

#include "common/sandbox/announce.h"

enum {
    TIMEOUT_MS = 60 * 1000,
    SLACK_MS = 2 * SANDBOX_QUEUE_MS + TIMEOUT_MS, /* for the command, and its end, to find room */
};

static FileCall call_for(const ToolCall *call, const char *verb)
{
    return (FileCall){
        .folder = call->folder,
        .verb = verb,
        .run = call->run->id.text,
        .uses_history = true,
        .timeout_ms = TIMEOUT_MS,
    };
}

/* There, no turn is undone: the task shows its diff, and is merged or not as a whole. */
static bool is_in_worktree(const ToolCall *call)
{
    return *call->folder.tree.text;
}

bool edits_begin(const ToolCall *call, int64_t timeout_ms)
{
    /* Looking takes two more sandboxes, which a plain chat's commands are spared. */
    if (!call->project_id || is_in_worktree(call))
        return call->project_id != NULL;

    json_auto_t *arguments =
        json_pack("{s:I}", "seconds", (json_int_t)((timeout_ms + SLACK_MS) / 1000));
    FileCall request = call_for(call, "begin_command");
    request.arguments = arguments;
    g_auto(FileReply) reply = { 0 };
    g_autoptr(GError) cause = NULL;
    file_call(&request, call->cancel, &reply, &cause);
    return !error_is(cause, APP_ERROR_UNAVAILABLE);
}

/* A stopped turn is the likeliest to be undone, so this is not cancelled with it. It may have been
 * stopped because its project is being deleted, though, and then must not make the folder anew. */
void edits_end(const ToolCall *call)
{
    if (is_in_worktree(call)) {
        folder_announce(call->db, folder_name(&call->folder));
        return;
    }
    FileCall request = call_for(call, "end_command");
    request.needs_folder = true;
    g_auto(FileReply) reply = { 0 };
    g_autoptr(GError) cause = NULL;
    if (file_call(&request, NULL, &reply, &cause))
        edits_note(call, &reply);
    else
        g_message("a command's edits were not recorded: %s", cause->message);
}

void edits_note_gap(const ToolCall *call)
{
    g_autoptr(GError) cause = NULL;
    if (call->project_id &&
        !db_exec(call->db, "UPDATE runs SET edits_have_gaps = true WHERE id = $1",
                 DB_ARGS(call->run->id.text), &cause))
        g_message("a gap in a run's edits was not noted: %s", cause->message);
}

void edits_note(const ToolCall *call, const FileReply *reply)
{
    const int64_t n_files = json_get_int(reply->head, "data");
    if (n_files < 0)
        edits_note_gap(call);

    g_autoptr(GError) cause = NULL;
    if (!is_in_worktree(call) &&
        !db_exec(call->db,
                 "UPDATE runs SET edited_folder = $2, edited_files = $3"
                 " WHERE id = $1 AND edited_files <> $3",
                 DB_ARGS(call->run->id.text, call->folder.id.text, DB_INT(MAX(n_files, 0))),
                 &cause))
        g_message("a run's edits were not counted: %s", cause->message);
    folder_announce(call->db, folder_name(&call->folder));
}
