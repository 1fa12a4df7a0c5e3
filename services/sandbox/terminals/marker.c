#include "services/sandbox/terminals/marker.h"

#include "common/error.h"

enum { LEAD_LETTERS = 12, MAX_LINE_BYTES = 4096 };

/* The last letters and digits before some place, the latest first; the rest is zero. */
typedef struct {
    gunichar letters[LEAD_LETTERS];
} Lead;

struct Marker {
    char *word;
    GArray *echoes; /* of Lead: what precedes the word wherever it was sent */
    GString *line;
    Lead before_line;
    Lead latest;
};

static void lead_add(Lead *lead, gunichar character)
{
    if (!g_unichar_isalnum(character))
        return;
    memmove(lead->letters + 1, lead->letters, sizeof lead->letters - sizeof *lead->letters);
    lead->letters[0] = character;
}

static bool lead_ends_with(const Lead *lead, const Lead *end)
{
    for (size_t i = 0; i < LEAD_LETTERS && end->letters[i]; i++)
        if (lead->letters[i] != end->letters[i])
            return false;
    return true;
}

static bool has_letter(const char *from, const char *to)
{
    for (; from < to; from = g_utf8_next_char(from))
        if (g_unichar_isalnum(g_utf8_get_char(from)))
            return true;
    return false;
}

static bool note_echoes(Marker *marker, const char *sent, GError **error)
{
    Lead lead = { 0 };
    size_t length = strlen(marker->word);
    for (const char *at = sent; *at; at = g_utf8_next_char(at)) {
        if (strncmp(at, marker->word, length) == 0) {
            if (!lead.letters[0])
                return fail(error, APP_ERROR_INVALID,
                            "The text must not begin with the marker, or its echo would match.");
            g_array_append_val(marker->echoes, lead);
        }
        lead_add(&lead, g_utf8_get_char(at));
    }
    return true;
}

Marker *marker_new(const char *word, const char *sent, GError **error)
{
    if (!has_letter(word, word + strlen(word)))
        return fail_null(error, APP_ERROR_INVALID, "A marker must hold a letter or a digit.");

    g_autoptr(Marker) marker = g_new(Marker, 1);
    *marker = (Marker){
        .word = g_strstrip(g_strdup(word)),
        .echoes = g_array_new(false, false, sizeof(Lead)),
        .line = g_string_new(NULL),
    };
    return note_echoes(marker, sent, error) ? g_steal_pointer(&marker) : NULL;
}

static bool line_matches(const Marker *marker)
{
    const GString *line = marker->line;
    const char *found = line->len < MAX_LINE_BYTES ? strstr(line->str, marker->word) : NULL;
    if (!found || has_letter(line->str, found) ||
        has_letter(found + strlen(marker->word), line->str + line->len))
        return false;
    for (size_t i = 0; i < marker->echoes->len; i++)
        if (lead_ends_with(&marker->before_line, &g_array_index(marker->echoes, Lead, i)))
            return false;
    return true;
}

bool marker_scan(Marker *marker, const char *text)
{
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character != '\n') {
            lead_add(&marker->latest, character);
            if (marker->line->len < MAX_LINE_BYTES)
                g_string_append_unichar(marker->line, character);
        } else if (line_matches(marker)) {
            return true;
        } else {
            g_string_truncate(marker->line, 0);
            marker->before_line = marker->latest;
        }
    }
    return false;
}

void marker_free(Marker *marker)
{
    g_free(marker->word);
    g_array_unref(marker->echoes);
    g_string_free(marker->line, true);
    g_free(marker);
}
