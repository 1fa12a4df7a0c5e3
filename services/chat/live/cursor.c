#include "services/chat/live/cursor.h"

#include "common/chat/chat.h"

#include <inttypes.h>

char *cursor_format(const Cursor *cursor)
{
    return g_strdup_printf("%" PRId64 "-%" PRId64 "-%zu-%zu", cursor->version, cursor->draft,
                           cursor->text, cursor->reasoning);
}

bool cursor_parse(const char *text, Cursor *cursor)
{
    guint64 numbers[4];
    g_auto(GStrv) parts = g_strsplit(text, "-", G_N_ELEMENTS(numbers));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!parts[i] ||
            !g_ascii_string_to_unsigned(parts[i], 10, 0, G_MAXINT64, &numbers[i], NULL))
            return false;
    *cursor = (Cursor){ (int64_t)numbers[0], (int64_t)numbers[1], numbers[2], numbers[3] };
    return true;
}

/* Emits what the listener lacks of text, which starts at that byte of the draft. */
static void emit_unseen(const char *name, const char *run_id, const json_t *text, size_t at,
                        size_t *seen, const Emitter *out)
{
    size_t length = json_string_length(text);
    if (*seen >= at + length)
        return;

    /* Only a made-up cursor can point inside a character. */
    const char *unseen = json_string_value(text) + (*seen - at);
    while ((*unseen & 0xC0) == 0x80)
        unseen++;

    *seen = at + length;
    json_auto_t *event =
        json_pack("{s:s, s:o}", "run_id", run_id, "text", json_string_nocheck(unseen));
    out->emit(name, event, out->data);
}

static void emit_text(Cursor *cursor, const json_t *source, const Emitter *out)
{
    const char *run_id = json_get_text(source, "run_id");
    emit_unseen("reasoning", run_id, json_object_get(source, "reasoning"),
                (size_t)json_get_int(source, "reasoning_at"), &cursor->reasoning, out);
    emit_unseen("delta", run_id, json_object_get(source, "text"),
                (size_t)json_get_int(source, "text_at"), &cursor->text, out);
}

static void begin_draft(Cursor *cursor, int64_t draft)
{
    *cursor = (Cursor){ .version = cursor->version, .draft = draft };
}

/* Takes back what was streamed of a draft that came to nothing. */
static void discard_draft(Cursor *cursor, const char *run_id, const Emitter *out)
{
    if (cursor->draft == 0)
        return;
    begin_draft(cursor, 0);
    json_auto_t *event = json_pack("{s:s}", "run_id", run_id);
    out->emit("reset", event, out->data);
}

/* However little of it was streamed, a reply's deltas add up to its text before it is sent. */
static void finish_draft(Cursor *cursor, int64_t draft, const json_t *reply, const Emitter *out)
{
    if (cursor->draft != draft) {
        if (cursor->text + cursor->reasoning > 0)
            discard_draft(cursor, json_get_text(reply, "run_id"), out);
        begin_draft(cursor, draft);
    }
    emit_text(cursor, reply, out);
    begin_draft(cursor, 0);
}

static void follow_run(Cursor *cursor, int64_t draft, const json_t *run, const Emitter *out)
{
    if (draft < cursor->draft) /* an earlier run, or one that has not started */
        return;
    /* A run that ends in this draft says so itself, and its text stays to be read. */
    bool has_partial = cursor->text + cursor->reasoning > 0;
    if ((draft > cursor->draft && has_partial) || json_has_text(run, "status", "queued"))
        discard_draft(cursor, json_get_text(run, "id"), out);
    begin_draft(cursor, json_has_text(run, "status", "running") ? draft : 0);
}

void cursor_take_change(Cursor *cursor, const json_t *change, const Emitter *out)
{
    const char *kind = json_get_text(change, "kind");
    const json_t *record = json_object_get(change, "record");
    int64_t draft = json_get_int(change, "draft");

    if (g_str_equal(kind, NEWS_RUN))
        follow_run(cursor, draft, record, out);
    else if (draft > 0)
        finish_draft(cursor, draft, record, out);
    cursor->version = json_get_int(change, "version");
    out->emit(kind, record, out->data);
}

bool cursor_take_piece(Cursor *cursor, const json_t *piece, const Emitter *out)
{
    if (json_get_int(piece, "draft") != cursor->draft)
        return true;
    if ((size_t)json_get_int(piece, "text_at") > cursor->text ||
        (size_t)json_get_int(piece, "reasoning_at") > cursor->reasoning)
        return false;
    emit_text(cursor, piece, out);
    return true;
}

/* The text of one kind in a piece, and where that lies in its draft. */
typedef struct {
    const char *text;
    int64_t start;
    int64_t end;
} Span;

static Span span_of(const json_t *piece, const char *name, const char *start_name)
{
    const json_t *text = json_object_get(piece, name);
    int64_t start = json_get_int(piece, start_name);
    return (Span){ json_string_value(text), start, start + (int64_t)json_string_length(text) };
}

/* Sets the members in `joined`, if the later span goes on from the earlier without a gap. */
static bool join_spans(json_t *joined, const json_t *piece, const json_t *later, const char *name,
                       const char *start_name)
{
    Span a = span_of(piece, name, start_name);
    Span b = span_of(later, name, start_name);
    if (!a.text || !b.text || b.start > a.end || b.end < a.end)
        return false;
    g_autoptr(GString) text = g_string_new_len(a.text, MAX(b.start - a.start, 0));
    g_string_append(text, b.text);
    json_object_set_new(joined, name, json_string_nocheck(text->str));
    json_object_set_new(joined, start_name, json_integer(MIN(a.start, b.start)));
    return true;
}

/* A piece's reasoning is told before its text, so none may be added to one that has text. */
static bool keeps_order(const json_t *piece, const json_t *later)
{
    return json_string_length(json_object_get(piece, "text")) == 0 ||
           span_of(later, "reasoning", "reasoning_at").end ==
               span_of(piece, "reasoning", "reasoning_at").end;
}

bool cursor_join_pieces(json_t *piece, const json_t *later)
{
    json_auto_t *joined = json_object();
    return json_get_int(piece, "draft") == json_get_int(later, "draft") &&
           keeps_order(piece, later) && join_spans(joined, piece, later, "text", "text_at") &&
           join_spans(joined, piece, later, "reasoning", "reasoning_at") &&
           json_object_update(piece, joined) == 0;
}
