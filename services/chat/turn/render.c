#include "services/chat/turn/render.h"

#include "common/time/zone.h"
#include "services/chat/tools/modes.h"

enum { CLOCK_EVERY_SECONDS = 15 * 60 };

typedef struct {
    const PGresult *rows;
    Attached *attached;
    GStringChunk *texts;

    /* By the messages so far. */
    int64_t clock_shown;
    const char *zone_shown;
    Mode mode_shown;
} Renderer;

/* The clock rides with messages, since the system prompt must not change. */
static void append_clock(GString *text, int64_t seconds, GTimeZone *zone)
{
    g_autoptr(GDateTime) time = zone_time(zone, seconds);
    g_autofree char *shown = g_date_time_format(time, "%A %F %R");
    g_string_append_printf(text, "\n\n[Sent %s %s]", shown, g_time_zone_get_identifier(zone));
}

static void render(Renderer *renderer, int row, PromptMessage *message)
{
    const PGresult *rows = renderer->rows;
    int64_t sent = row_int(rows, row, "sent");
    const char *zone = row_text(rows, row, "time_zone");
    bool has_clock = sent > 0 && (sent - renderer->clock_shown >= CLOCK_EVERY_SECONDS ||
                                  g_strcmp0(zone, renderer->zone_shown) != 0);
    bool has_files = renderer->attached && row_bool(rows, row, "has_attachments");
    const char *sender = row_text(rows, row, "sender");
    const char *mode = row_text(rows, row, "mode");
    bool has_mode = mode && mode_named(mode) != renderer->mode_shown;
    if (!has_clock && !has_files && !sender && !has_mode)
        return;

    g_autoptr(GString) text = g_string_new(NULL);
    if (sender)
        g_string_printf(text, "[%s] ", sender);
    g_string_append(text, message->text);
    if (has_files)
        attached_add(renderer->attached, row_text(rows, row, "id"), message, text);
    if (has_mode) {
        renderer->mode_shown = mode_named(mode);
        g_string_append_printf(text, "\n\n%s", mode_guidance(renderer->mode_shown));
    }
    if (has_clock) {
        append_clock(text, sent, zone_or_utc(zone));
        renderer->zone_shown = zone;
        renderer->clock_shown = sent;
    }
    message->text = g_string_chunk_insert_len(renderer->texts, text->str, (gssize)text->len);
}

void render_messages(const PGresult *rows, Attached *attached, PromptMessage *messages,
                     GStringChunk *texts)
{
    Renderer renderer = { .rows = rows, .attached = attached, .texts = texts };
    for (int row = 0; row < PQntuples(rows); row++)
        render(&renderer, row, &messages[row]);
}
