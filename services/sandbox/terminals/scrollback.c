#include "services/sandbox/terminals/scrollback.h"

typedef struct ScrollbackBlock {
    Escapes before;
    char bytes[SCROLLBACK_BLOCK_BYTES];
} Block;

static size_t block_of(int64_t offset)
{
    return (size_t)(offset / SCROLLBACK_BLOCK_BYTES % SCROLLBACK_BLOCKS);
}

static size_t place_of(int64_t offset)
{
    return (size_t)(offset % SCROLLBACK_BLOCK_BYTES);
}

void scrollback_add(Scrollback *log, const char *bytes, size_t length, GString *text)
{
    while (length > 0) {
        Block **block = &log->blocks[block_of(log->end)];
        size_t place = place_of(log->end);
        size_t n = MIN(length, SCROLLBACK_BLOCK_BYTES - place);
        if (!*block)
            *block = g_new(Block, 1);
        if (place == 0)
            (*block)->before = log->state;

        memcpy((*block)->bytes + place, bytes, n);
        escapes_read(&log->state, bytes, n, VIEW_TEXT, text);
        log->end += (int64_t)n;
        bytes += n;
        length -= n;
    }
}

int64_t scrollback_start(const Scrollback *log)
{
    return MAX(0, log->end - TERMINAL_LOG_BYTES);
}

void scrollback_read(const Scrollback *log, int64_t from, int64_t to, View view, GString *out)
{
    g_assert(scrollback_start(log) <= from && to <= log->end);
    while (from < to) {
        const Block *block = log->blocks[block_of(from)];
        size_t place = place_of(from);
        size_t n = MIN((size_t)(to - from), SCROLLBACK_BLOCK_BYTES - place);
        Escapes state = block->before;
        escapes_read(&state, block->bytes, place, view, NULL);
        escapes_read(&state, block->bytes + place, n, view, out);
        from += (int64_t)n;
    }
}

void scrollback_clear(Scrollback *log)
{
    for (size_t i = 0; i < SCROLLBACK_BLOCKS; i++)
        g_clear_pointer(&log->blocks[i], g_free);
}
