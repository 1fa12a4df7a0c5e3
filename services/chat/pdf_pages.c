/* Each page is an object of /Type /Page, and the tree of pages gives their /Count. Either may lie
 * in an object stream, which is compressed. */
#include "services/chat/pdf_pages.h"

#include <glib.h>
#include <stdbool.h>
#include <zlib.h>

enum { MAX_UNPACKED_BYTES = 8 * 1024 * 1024, MAX_COUNT = 1000 * 1000 };

typedef struct {
    const char *at;
    const char *end;
} Span;

typedef struct {
    int64_t n_pages;
    int64_t largest_count;
} Tally;

/* Moves to the end of the word's next appearance. */
static bool skip_past(Span *span, const char *word)
{
    const char *found = memmem(span->at, (size_t)(span->end - span->at), word, strlen(word));
    if (found)
        span->at = found + strlen(word);
    return found != NULL;
}

static void skip_spaces(Span *span)
{
    while (span->at < span->end && g_ascii_isspace(*span->at))
        span->at++;
}

static int64_t read_number(Span *span)
{
    int64_t number = 0;
    for (skip_spaces(span); span->at < span->end && g_ascii_isdigit(*span->at); span->at++)
        number = MIN(number * 10 + (*span->at - '0'), MAX_COUNT);
    return number;
}

static void add_up(Tally *tally, Span text)
{
    for (Span rest = text; skip_past(&rest, "/Page");)
        tally->n_pages += rest.at == rest.end || !g_ascii_isalnum(*rest.at);
    for (Span rest = text; skip_past(&rest, "/Count");) {
        const int64_t count = read_number(&rest);
        tally->largest_count = MAX(tally->largest_count, count);
    }
}

/* Moves past one stream, and appends what it holds. */
static bool unpack(Span *span, GString *out)
{
    z_stream stream = { .next_in = (Bytef *)span->at, .avail_in = (uInt)(span->end - span->at) };
    int status = inflateInit(&stream);
    while (status == Z_OK && out->len <= MAX_UNPACKED_BYTES) {
        char buffer[16 * 1024];
        stream.next_out = (Bytef *)buffer;
        stream.avail_out = sizeof buffer;
        status = inflate(&stream, Z_NO_FLUSH);
        g_string_append_len(out, buffer, (gssize)(sizeof buffer - stream.avail_out));
    }
    span->at = (const char *)stream.next_in;
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

int64_t pdf_most_pages(const char *bytes, size_t length)
{
    const Span file = { bytes, bytes + length };
    g_autoptr(GString) unpacked = g_string_new(NULL);
    for (Span rest = file; skip_past(&rest, "/ObjStm") && skip_past(&rest, "stream");) {
        skip_spaces(&rest);
        if (!unpack(&rest, unpacked))
            return 0;
    }

    Tally tally = { 0 };
    add_up(&tally, file);
    add_up(&tally, (Span){ unpacked->str, unpacked->str + unpacked->len });
    return MAX(tally.n_pages, tally.largest_count);
}
