#include "services/sandbox/terminals/escapes.h"

enum { PHASE_GROUND, PHASE_ESCAPE, PHASE_INTERMEDIATE, PHASE_SEQUENCE, PHASE_STRING };

enum {
    CANCEL = 0x18,
    SUBSTITUTE = 0x1A,
    ESCAPE = 0x1B,
    DELETE = 0x7F,
    LAST_C1 = 0x9F,
    FIRST_LEAD = 0xC2,
    LAST_LEAD = 0xF4,
    REPLACEMENT = 0xFFFD,
    MODE_PASTES = 2004,
    MAX_PARAMETER = 9999,
};

/* At most one of the outputs is set. */
typedef struct {
    Escapes state;
    GString *text;
    GString *raw;
    GString *screen;
} Reader;

static void put(GString *out, gunichar character)
{
    if (out)
        g_string_append_unichar(out, character);
}

static void end_line(Reader *reader)
{
    put(reader->text, '\n');
    reader->state.has_text = reader->state.has_moved = false;
}

/* A line that is drawn again, as a progress bar is, becomes a line for each drawing. */
static void print(Reader *reader, gunichar character)
{
    if (reader->state.has_moved && reader->state.has_text)
        end_line(reader);
    put(reader->text, character);
    reader->state.has_text = true;
    reader->state.has_moved = false;
}

static void erase(GString *text)
{
    if (text && text->len > 0 && text->str[text->len - 1] != '\n')
        g_string_truncate(text, (size_t)(g_utf8_prev_char(text->str + text->len) - text->str));
}

/* These act even in the middle of a sequence. */
static void take_control(Reader *reader, gunichar character)
{
    if (character == '\n' || character == '\v' || character == '\f')
        end_line(reader);
    else if (character == '\r')
        reader->state.has_moved = true;
    else if (character == '\t')
        print(reader, character);
    else if (character == '\b')
        erase(reader->text);
    else if (character == CANCEL || character == SUBSTITUTE)
        reader->state.phase = PHASE_GROUND;
}

static void take_escaped(Reader *reader, char character)
{
    Escapes *state = &reader->state;
    if (strchr("]PX^_k", character)) {
        state->phase = PHASE_STRING;
        return;
    }
    state->phase = character < '0' ? PHASE_INTERMEDIATE : PHASE_GROUND;
    if (character == '[') {
        state->phase = PHASE_SEQUENCE;
        state->parameter = 0;
        state->is_private = state->names_pastes = false;
    } else if (character == 'c') { /* a reset */
        state->wants_pastes = false;
    }
    put(reader->screen, ESCAPE);
    put(reader->screen, (gunichar)character);
}

static void end_sequence(Reader *reader, char final)
{
    Escapes *state = &reader->state;
    state->phase = PHASE_GROUND;
    if (state->is_private) {
        if (strchr("hl", final) && (state->names_pastes || state->parameter == MODE_PASTES))
            state->wants_pastes = final == 'h';
    } else if (final == 'C' || (final == 'G' && state->parameter > 1)) {
        print(reader, ' ');
    } else if (strchr("ABEFGHdf", final)) {
        state->has_moved = true;
    }
}

static void take_in_sequence(Reader *reader, char character)
{
    Escapes *state = &reader->state;
    if (g_ascii_isdigit(character)) {
        state->parameter = (uint16_t)MIN(state->parameter * 10 + character - '0', MAX_PARAMETER);
    } else if (character == ';') {
        state->names_pastes |= state->parameter == MODE_PASTES;
        state->parameter = 0;
    } else if (character == '?') {
        state->is_private = true;
    } else if (character >= '@') {
        end_sequence(reader, character);
    }
}

static void take_printable(Reader *reader, gunichar character)
{
    Escapes *state = &reader->state;
    if (character > DELETE || state->phase == PHASE_GROUND) {
        state->phase = PHASE_GROUND;
        print(reader, character);
    } else if (state->phase == PHASE_ESCAPE) {
        take_escaped(reader, (char)character);
        return;
    } else if (state->phase == PHASE_SEQUENCE) {
        take_in_sequence(reader, (char)character);
    } else if (character >= '0') {
        state->phase = PHASE_GROUND;
    }
    put(reader->screen, character);
}

/* A newline ends a string too, or a stray byte in a binary file would hide all that follows. */
static bool ends_string(gunichar character)
{
    return character == '\a' || character == '\n' || character == CANCEL ||
           character == SUBSTITUTE || character == ESCAPE;
}

static void take(Reader *reader, gunichar character)
{
    Escapes *state = &reader->state;
    if (character == '\0')
        return;
    put(reader->raw, character);

    if (state->phase == PHASE_STRING) {
        if (!ends_string(character))
            return;
        state->phase = PHASE_GROUND;
        if (character == '\a')
            return;
    }
    if (character == ESCAPE) {
        state->phase = PHASE_ESCAPE; /* the screen gets it once it is known to begin no string */
    } else if (character < ' ') {
        take_control(reader, character);
        put(reader->screen, character);
    } else if (character < DELETE || character > LAST_C1) {
        take_printable(reader, character);
    }
}

static void take_byte(Reader *reader, unsigned char byte)
{
    Escapes *state = &reader->state;
    bool continues = (byte & 0xC0) == 0x80;
    if (state->n_pending > 0 && !continues) {
        state->n_pending = 0;
        take(reader, REPLACEMENT);
    }
    if (state->n_pending == 0 && (byte < FIRST_LEAD || byte > LAST_LEAD)) {
        take(reader, byte <= DELETE ? byte : REPLACEMENT);
        return;
    }
    state->pending[state->n_pending++] = (char)byte;
    if ((char)state->n_pending < g_utf8_skip[(unsigned char)state->pending[0]])
        return;
    gunichar character = g_utf8_get_char_validated(state->pending, state->n_pending);
    state->n_pending = 0;
    take(reader, g_unichar_validate(character) ? character : REPLACEMENT);
}

/* Nearly all output is plain, and can be copied whole. Returns how much that was. */
static size_t take_plain(Reader *reader, const char *bytes, size_t length, GString *out)
{
    Escapes *state = &reader->state;
    if (state->phase != PHASE_GROUND || state->n_pending > 0 || state->has_moved)
        return 0;
    size_t n = 0;
    while (n < length && g_ascii_isprint(bytes[n]))
        n++;
    state->has_text |= n > 0;
    if (out)
        g_string_append_len(out, bytes, (gssize)n);
    return n;
}

void escapes_read(Escapes *state, const char *bytes, size_t length, View view, GString *out)
{
    Reader reader = {
        .state = *state,
        .text = view == VIEW_TEXT ? out : NULL,
        .raw = view == VIEW_RAW ? out : NULL,
        .screen = view == VIEW_SCREEN ? out : NULL,
    };
    for (size_t at = 0; at < length;) {
        at += take_plain(&reader, bytes + at, length - at, out);
        if (at < length)
            take_byte(&reader, (unsigned char)bytes[at++]);
    }
    *state = reader.state;
}
