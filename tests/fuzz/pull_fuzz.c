/* Whatever an Ollama server sends, the progress adds up. */
#include "services/storage/ollama/progress.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_auto(PullProgress) progress = { 0 };
    g_autoptr(GString) unread = g_string_new_len((const char *)bytes, (gssize)length);
    if (pull_progress_read(&progress, unread, NULL))
        g_assert_null(memchr(unread->str, '\n', unread->len));
    g_assert_true(0 <= progress.completed_bytes &&
                  progress.completed_bytes <= progress.total_bytes);
    g_assert_true(g_utf8_validate(progress.stage ?: "", -1, NULL));
    return 0;
}
