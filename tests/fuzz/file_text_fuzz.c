/* The input is old_text, a NUL, and a file. */
#include "services/sandbox/inside/files_replace.h"
#include "services/sandbox/inside/files_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *old_text = g_strndup((const char *)data, size);
    size_t start = MIN(strlen(old_text) + 1, size);
    g_autoptr(GString) content =
        g_string_new_len((const char *)data + start, (gssize)(size - start));

    g_autoptr(GString) shown = g_string_new(NULL);
    content_show(content, (LineRange){ 1 + (int64_t)start % 3, 0, size / 2 }, shown, NULL);
    g_assert_true(g_utf8_validate_len(shown->str, shown->len, NULL));

    /* Opening a file in the editor and saving it changes nothing. */
    if (g_utf8_validate_len(content->str, content->len, NULL)) {
        g_autoptr(GString) text = content_for_editor(content);
        g_autoptr(GString) saved = content_from_editor(text->str, content);
        g_assert_true(g_string_equal(content, saved));
    }

    /* Text within a line, put in its own place, changes nothing. */
    Replacement same = { old_text, old_text, (int64_t)size % 2 };
    g_autoptr(GString) after = *old_text ? content_replace(content, &same, NULL) : NULL;
    if (after && !strchr(old_text, '\n'))
        g_assert_true(g_string_equal(content, after));
    return 0;
}
