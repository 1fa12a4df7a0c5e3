/* Each view is valid text, free of what it promises to leave out, however the bytes are cut. */
#include "services/sandbox/terminals/escapes.h"
#include "services/sandbox/terminals/marker.h"

static GString *read_in_steps(const uint8_t *data, size_t size, View view, size_t step)
{
    Escapes state = { 0 };
    GString *out = g_string_new(NULL);
    for (size_t at = 0; at < size; at += step)
        escapes_read(&state, (const char *)data + at, MIN(step, size - at), view, out);
    g_assert_true(g_utf8_validate_len(out->str, out->len, NULL));
    return out;
}

static void check_text(const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        g_assert_true(*at == '\n' || *at == '\t' || !g_unichar_iscntrl(g_utf8_get_char(at)));

    /* Whatever is sent, its own echo is not the marker. */
    g_autoptr(Marker) marker = marker_new("DONE", text, NULL);
    g_assert_true(!marker || !marker_scan(marker, text));
}

static void check_screen(const char *screen)
{
    for (const char *at = screen; (at = strchr(at, '\033')); at++)
        g_assert_true(g_ascii_isprint(at[1]) && !strchr("]PX^_k", at[1]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (View view = VIEW_TEXT; view <= VIEW_SCREEN; view++) {
        g_autoptr(GString) whole = read_in_steps(data, size, view, size);
        g_autoptr(GString) bytewise = read_in_steps(data, size, view, 1);
        g_assert_true(g_string_equal(whole, bytewise));
        if (view == VIEW_TEXT)
            check_text(whole->str);
        if (view == VIEW_SCREEN)
            check_screen(whole->str);
    }
    return 0;
}
