/* files.c - The file tools. Their work is done inside the sandbox, by `covey-inside files`. */
#include "common/sandbox/files.h"
#include "common/chat/attachment.h"
#include "common/sandbox/file_call.h"
#include "common/text.h"
#include "services/chat/tools/edits.h"
#include "services/chat/tools/tables.h"

enum { TIMEOUT_MS = 60000, NAME_CHARS = 255 };

static bool attach(const ToolCall *call, const FileReply *reply, ToolResult *result, GError **error)
{
    g_autofree char *base = g_path_get_basename(json_get_text(reply->head, "path") ?: "file");
    g_autofree char *name = text_summary(base, NAME_CHARS);
    const char *media_type = attachment_media_type(reply->file, NULL) ?: MEDIA_OTHER;
    json_auto_t *attachment =
        attachment_store_as(call->db, call->run->owner.text, name, media_type, reply->file, error);
    if (attachment)
        json_array_append(result->attachment_ids, json_object_get(attachment, "id"));
    return attachment != NULL;
}

static bool run_inside(const ToolCall *call, ToolResult *result, GError **error)
{
    const FileCall request = {
        .folder = call->folder,
        .verb = call->tool->name,
        .arguments = call->arguments,
        .only_under = call->limited ? PLANS_FOLDER : NULL,
        .run = call->run->id.text,
        .uses_history = call->tool->effect != TOOL_READS,
        .max_bytes = call->max_bytes,
        .timeout_ms = CLAMP(call->max_ms, 1, TIMEOUT_MS),
    };
    g_auto(FileReply) reply = { 0 };
    if (!file_call(&request, call->cancel, &reply, error) ||
        (reply.file && !attach(call, &reply, result, error)))
        return false;

    if (request.uses_history)
        edits_note(call, &reply);
    g_string_append(result->text, json_get_text(reply.head, "text"));
    if (json_get_text(reply.head, "diff")) {
        json_object_set(result->details, "path", json_object_get(reply.head, "path"));
        json_object_set(result->details, "diff", json_object_get(reply.head, "diff"));
    }
    return true;
}

static bool send_file(const ToolCall *call, ToolResult *result, GError **error)
{
    result->files_for_person = true;
    return run_inside(call, result, error);
}

#define PATH_FIELD "path", FIELD_TEXT, .max = 1000

const Tool file_tools[] = {
    {
        .name = "read_file",
        .description = "Read a text file, a PDF's text or an image. A long file comes in parts.",
        .input = SHAPE({ PATH_FIELD },
                       { "start_line", FIELD_INTEGER, .optional = true, .about = "From 1." },
                       { "end_line", FIELD_INTEGER, .optional = true }),
        .effect = TOOL_READS,
        .listed = true,
        .run = run_inside,
    },
    {
        .name = "write_file",
        .description = "Create a file, or replace all of it. Makes its folders.",
        .input = SHAPE({ PATH_FIELD }, { "content", .type = FIELD_TEXT }),
        .effect = TOOL_SANDBOXED,
        .listed = true,
        .run = run_inside,
    },
    {
        .name = "edit_file",
        .description = "Replace text in a file. old_text must match exactly, and only once "
                       "unless you give count or replace_all.",
        .input = SHAPE({ PATH_FIELD }, { "old_text", FIELD_TEXT, .min = 1 },
                       { "new_text", .type = FIELD_TEXT },
                       { "count", FIELD_INTEGER, .optional = true, .min = 1,
                         .about = "How many matches you expect." },
                       { "replace_all", FIELD_BOOLEAN, .optional = true }),
        .effect = TOOL_SANDBOXED,
        .listed = true,
        .run = run_inside,
    },
    {
        .name = "list_files",
        .description = "List what is in one folder.",
        .input = SHAPE({ PATH_FIELD, .optional = true }),
        .effect = TOOL_READS,
        .listed = true,
        .run = run_inside,
    },
    {
        .name = "glob",
        .description = "Find files by name, at any depth.",
        .input =
            SHAPE({ "pattern", FIELD_LINE, .max = 1000, .about = "Such as *.py or src/**/*.{c,h}" },
                  { PATH_FIELD, .optional = true }),
        .effect = TOOL_READS,
        .listed = true,
        .run = run_inside,
    },
    {
        .name = "grep",
        .description = "Find the lines of files that match a regular expression.",
        .input = SHAPE({ "pattern", FIELD_TEXT, .min = 1, .max = 2000 },
                       { PATH_FIELD, .optional = true },
                       { "glob", FIELD_TEXT, .optional = true, .max = 1000,
                         .about = "Only these files, such as *.py" },
                       { "ignore_case", FIELD_BOOLEAN, .optional = true },
                       { "context", FIELD_INTEGER, .optional = true, .max = 50,
                         .about = "Lines around each match." }),
        .effect = TOOL_READS,
        .listed = true,
        .run = run_inside,
    },
    {
        .name = "send_file",
        .description = "Give the person a file of up to 50 MiB to download.",
        .input = SHAPE({ PATH_FIELD }),
        .effect = TOOL_READS,
        .listed = true,
        .run = send_file,
    },
    { 0 },
};
