#include "common/sandbox/file_call.h"

#include "common/error.h"
#include "common/sandbox/files.h"
#include "common/text.h"

enum { MAX_HEAD_BYTES = 8 * 1024 * 1024, COMPLAINT_CHARS = 300 };

void file_reply_clear(FileReply *reply)
{
    json_decref(reply->head);
    g_bytes_unref(reply->file);
}

static GBytes *encode_input(const FileCall *call)
{
    json_auto_t *input = json_pack("{s:I}", "max_bytes", (json_int_t)call->max_bytes);
    json_object_update(input, (json_t *)call->arguments);
    if (call->only_under)
        json_object_set_new(input, "only_under", json_string(call->only_under));
    if (call->run)
        json_object_set_new(input, "run", json_string(call->run));
    size_t size = 0;
    const char *upload = call->upload ? g_bytes_get_data(call->upload, &size) : NULL;
    if (call->upload)
        json_object_set_new(input, "bytes", json_integer((json_int_t)size));

    GString *bytes = g_string_new(NULL);
    json_append(bytes, input);
    return g_string_free_to_bytes(g_string_append_len(bytes, upload, (gssize)size));
}

static bool check_ending(const SandboxResult *result, GError **error)
{
    if (result->limit_hit)
        return fail(error, APP_ERROR_INVALID, "%s", result->limit_hit);
    if (result->exit_code == 0)
        return true;

    g_autofree char *errors = text_from_bytes(result->errors->str, result->errors->len);
    g_autofree char *complaint = text_summary(errors, COMPLAINT_CHARS);
    return fail(error, APP_ERROR_UNAVAILABLE, "The file tool ended with status %d. %s",
                result->exit_code, complaint);
}

static AppError kind_of(int64_t status)
{
    switch (status) {
    case 404:
        return APP_ERROR_NOT_FOUND;
    case 409:
        return APP_ERROR_CONFLICT;
    case 413:
        return APP_ERROR_TOO_LARGE;
    default:
        return APP_ERROR_INVALID;
    }
}

static bool decode_output(GBytes *output, FileReply *reply, GError **error)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(output, &size);
    const char *end = size > 0 ? memchr(bytes, '\n', MIN(size, MAX_HEAD_BYTES)) : NULL;
    size_t head_size = end ? (size_t)(end - bytes) + 1 : 0;
    g_autoptr(GError) cause = NULL;
    reply->head = end ? json_parse(bytes, head_size, &cause) : NULL;
    if (cause && error_is(cause, APP_ERROR_INVALID))
        return fail(error, APP_ERROR_UPSTREAM, "The sandbox's answer cannot be read. (%s)",
                    cause->message);

    const char *refusal = json_get_text(reply->head, "error");
    if (refusal)
        return fail(error, kind_of(json_get_int(reply->head, "status")), "%s", refusal);
    if (!json_get_text(reply->head, "text"))
        return fail(error, APP_ERROR_INTERNAL, "covey-inside gave no answer");
    if (json_get_bool(reply->head, "has_file"))
        reply->file = g_bytes_new_from_bytes(output, head_size, size - head_size);
    return true;
}

bool file_call(const FileCall *call, Cancel *cancel, FileReply *reply, GError **error)
{
    g_autoptr(GBytes) input = encode_input(call);
    const SandboxCommand command = {
        .folder = call->folder,
        .argv = (const char *[]){ SANDBOX_INSIDE, "files", call->verb, NULL },
        .input = input,
        .sees_history = call->uses_history,
        .needs_folder = call->needs_folder,
        .timeout_ms = call->timeout_ms,
        .max_output = MAX_HEAD_BYTES + FILES_MAX_BYTES,
    };
    g_auto(SandboxResult) result = { 0 };
    if (!sandbox_run(&command, cancel, &result, error) || !check_ending(&result, error))
        return false;

    g_autoptr(GBytes) output = g_string_free_to_bytes(g_steal_pointer(&result.output));
    return decode_output(output, reply, error);
}
