/* The input is what a language server printed. */
#include "services/sandbox/inside/code/frames.h"

/* A frame is not read before its last byte has come, and is the same once written again. */
static void check_frame(const char *bytes, size_t length, const json_t *message)
{
    json_auto_t *again = NULL;
    g_assert_cmpint(frame_read(bytes, length - 1, &again, NULL), ==, 0);
    g_autoptr(GString) written = g_string_new(NULL);
    frame_append(written, message);
    g_assert_cmpint(frame_read(written->str, written->len, &again, NULL), ==, (gssize)written->len);
    g_assert_true(json_equal(message, again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        json_auto_t *message = NULL;
        g_autoptr(GError) error = NULL;
        gssize length = frame_read((const char *)data + done, size - done, &message, &error);
        g_assert_true((length < 0) == (error != NULL) && (length > 0) == (message != NULL));
        if (length <= 0)
            break;
        g_assert_cmpuint((size_t)length, <=, size - done);
        check_frame((const char *)data + done, (size_t)length, message);
        done += (size_t)length;
    }
    return 0;
}
