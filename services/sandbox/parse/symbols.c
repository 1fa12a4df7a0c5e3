#include "services/sandbox/parse/symbols.h"

#include <stdbool.h>

#define UNKNOWN 0xFFFD

/* A font of symbols has 256 places, which may be moved into Unicode's private area. */
enum { N_PLACES = 0x100, PRIVATE_START = 0xF000 };

/* Each is a run of neighbouring places. Of Wingdings, only what stands in forms and prose. */
static const struct {
    const char *font;
    guint64 first;
    const char *characters;
} runs[] = {
    { "Symbol", 0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_" },
    { "Symbol", 0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼" },
    { "Symbol", 0xA1, "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…" },
    { "Symbol", 0xC0, "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑" },
    { "Symbol", 0xF1, "⟩∫" },
    { "Wingdings", 0x4A, "☺😐☹" },
    { "Wingdings", 0x6F, "☐" },
    { "Wingdings", 0xA7, "▪☐" },
    { "Wingdings", 0xDF, "←→↑↓" },
    { "Wingdings", 0xE7, "←→" },
    { "Wingdings", 0xFB, "✗✓☒☑" },
};

static gunichar look_up(const char *font, guint64 place)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        if (g_str_equal(font, runs[i].font) && place >= runs[i].first &&
            place - runs[i].first < (guint64)g_utf8_strlen(runs[i].characters, -1))
            return g_utf8_get_char(
                g_utf8_offset_to_pointer(runs[i].characters, (glong)(place - runs[i].first)));
    return UNKNOWN;
}

gunichar symbol_character(const char *font, const char *hex_code)
{
    const guint64 code = g_ascii_strtoull(hex_code, NULL, 16);
    if (code >= PRIVATE_START && code < PRIVATE_START + N_PLACES)
        return look_up(font, code - PRIVATE_START);
    if (code < N_PLACES && (g_str_equal(font, "Symbol") || strstr(font, "dings")))
        return look_up(font, code);
    const bool is_character =
        code >= ' ' && code <= G_MAXUINT32 && g_unichar_validate((gunichar)code);
    return is_character ? (gunichar)code : UNKNOWN;
}
