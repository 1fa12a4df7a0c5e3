/* Whatever a coding agent sends, its minutes are a history that any model takes, and each of its
 * questions gets one response. The input is its output, a message a line. */
#include "common/mcp/protocol.h"
#include "services/sandbox/coding/minutes.h"
#include "services/sandbox/servers/lines.h"

typedef struct {
    Minutes *minutes;
    Bookmark bookmark;
    GString *draft;
    char *open_id;
    int n_heard;
    size_t n_owed;
} Reader;

static void check_record(Reader *reader, const json_t *record)
{
    g_assert_nonnull(json_get_text(record, "text"));
    g_assert_cmpstr(json_get_text(record, "call_id"), ==, reader->open_id);
    if (!reader->open_id)
        g_assert_true(g_str_has_prefix(json_get_text(record, "text"), reader->draft->str));
    g_free(reader->open_id);
    reader->open_id = g_strdup(json_get_text(json_object_get(record, "call"), "id"));
    g_string_truncate(reader->draft, 0);
    reader->bookmark = (Bookmark){ .number = reader->bookmark.number + 1 };
}

/* Returns the news that follows the last record. */
static json_t *catch_up(Reader *reader)
{
    for (;;) {
        json_auto_t *news = minutes_read(reader->minutes, &reader->bookmark);
        const json_t *records = json_object_get(news, "records");
        g_assert_true(news && json_fits_depth(news, JSON_MAX_DEPTH));
        for (size_t i = 0; i < json_array_size(records); i++)
            check_record(reader, json_array_get(records, i));
        if (records)
            continue;
        reader->bookmark.text_at = g_string_append(reader->draft, json_get_text(news, "text"))->len;
        return json_incref(news);
    }
}

/* Questions are left open for a while, then allowed or refused. */
static void hear(json_t *message, void *data)
{
    Reader *reader = data;
    if (minutes_hear(reader->minutes, message))
        reader->n_owed += mcp_kind(message) == MCP_REQUEST;
    json_auto_t *news = catch_up(reader);
    const char *asked = json_get_text(json_object_get(news, "question"), "id");
    int choice = ++reader->n_heard % 3;
    if (!asked || choice == 0)
        return;
    g_assert_cmpstr(asked, ==, reader->open_id);
    json_auto_t *response = minutes_decide(reader->minutes, asked, choice == 1 ? NULL : "No.");
    g_assert_cmpint(mcp_kind(response), ==, MCP_RESPONSE);
    g_assert_null(minutes_decide(reader->minutes, asked, NULL));
    reader->n_owed--;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Minutes) minutes = minutes_new(0);
    g_autoptr(GString) draft = g_string_new(NULL);
    Reader reader = { .minutes = minutes, .draft = draft };
    Lines *lines = lines_new(hear, &reader);
    lines_feed(lines, (const char *)data, size, NULL);
    lines_free(lines);

    json_auto_t *responses = minutes_close(minutes);
    g_assert_cmpuint(json_array_size(responses), ==, reader.n_owed);
    json_decref(catch_up(&reader));
    g_assert_null(reader.open_id);
    return 0;
}
