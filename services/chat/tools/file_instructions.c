#include "services/chat/tools/file_instructions.h"

#include "common/error.h"
#include "common/sandbox/file_call.h"

enum { MAX_INSTRUCTION_BYTES = 32 * 1024, TIMEOUT_MS = 5000 };

void file_instructions_append(GString *prompt, Folder folder, int64_t window, Cancel *cancel)
{
    const FileCall call = {
        .folder = folder,
        .verb = "instructions",
        /* A byte for each token is about a quarter of the window. */
        .max_bytes =
            window > 0 ? (size_t)MIN(window, MAX_INSTRUCTION_BYTES) : MAX_INSTRUCTION_BYTES,
        .timeout_ms = TIMEOUT_MS,
    };
    g_autoptr(GError) error = NULL;
    g_auto(FileReply) reply = { 0 };
    if (!file_call(&call, cancel, &reply, &error))
        g_string_append_printf(prompt,
                               "\n\nThe project's instructions, if it has any, could not be read. "
                               "Say so if it matters. %s",
                               error_detail(error));
    else if (!json_has_text(reply.head, "text", ""))
        g_string_append_printf(prompt, "\n\nThe project's instructions, from %s:\n\n%s",
                               json_get_text(reply.head, "path") ?: "its folder",
                               json_get_text(reply.head, "text"));
}
