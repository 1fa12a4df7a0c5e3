/* The parts of a request that we split ourselves: its query, cookies and Last-Event-ID. */
#include "common/api/page.h"
#include "common/api/query.h"
#include "services/chat/live/cursor.h"

static void check_event(const char *name G_GNUC_UNUSED, const json_t *event,
                        void *data G_GNUC_UNUSED)
{
    g_assert_true(g_utf8_validate(json_get_text(event, "text"), -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_strndup((const char *)bytes, length);

    json_auto_t *schema = shape_schema(&page_query, NULL);
    json_auto_t *fields = query_parse(text, schema, NULL);
    g_free(cookie_find(text, "a"));

    Cursor cursor;
    if (cursor_parse(text, &cursor)) {
        json_auto_t *piece = json_pack("{s:I, s:s, s:s}", "draft", (json_int_t)cursor.draft,
                                       "run_id", "run", "text", "漢字🦜");
        cursor_take_piece(&cursor, piece, &(Emitter){ check_event, NULL });
    }
    return 0;
}
