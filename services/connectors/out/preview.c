/* What is stored is {run_id, key, since} from just before the message is posted, and {run_id,
 * message_id} after. */
#include "services/connectors/out/preview.h"

#include "common/settings.h"

/* An answer that comes at once needs no indicator, and pieces take a moment to be sent again. */
enum { TYPING_AFTER_MS = 200, CATCH_UP_MS = 50 };

typedef struct {
    Line *line;
    json_t *stored;
} Record;

static bool store(void *data, GError **error)
{
    const Record *record = data;
    g_autofree char *text = json_format(record->stored);
    return line_write(record->line,
                      "UPDATE conversations SET preview = $4 WHERE id = $3 AND " SQL_HOLDS_LEASE
                      " RETURNING true",
                      DB_ARGS(LEASE_VALUES(record->line), record->line->conversation_id, text),
                      error);
}

static void post_first(const Preview *preview, Line *line, const Part *part, json_t *stored)
{
    const PostKey key = line_key(preview->run.text, preview->draft);
    json_auto_t *intent = json_pack("{s:s, s:s, s:I}", "run_id", preview->run.text, "key", key.text,
                                    "since", (json_int_t)time(NULL));
    g_autoptr(GError) cause = NULL;
    Record record = { line, intent };
    line->session.before_create = store;
    line->session.data = &record;
    g_autofree char *id =
        line_post(line, part, (Post){ .key = key.text, .reply_to = preview->reply_to }, &cause);
    line->session.before_create = NULL;

    json_object_clear(stored);
    if (id)
        json_object_update_new(
            stored, json_pack("{s:s, s:s}", "run_id", preview->run.text, "message_id", id));
    else if (platform_error_is(cause, PLATFORM_ERROR_DOUBTFUL))
        json_object_update(stored, intent);
    store(&(Record){ line, stored }, NULL);
}

/* Only the first part is streamed. The rest follow when the reply is whole. */
static void show(Preview *preview, Line *line, json_t *stored)
{
    g_autofree char *text = follower_text(preview->follower);
    g_autoptr(GPtrArray) parts = markup_render(line_platform(line)->dialect, text);
    const Part *part = parts->len > 0 ? parts->pdata[0] : NULL;
    if (!part || g_strcmp0(part->rich, preview->shown) == 0)
        return;

    const char *id = json_get_text(stored, "message_id");
    bool is_shown = false;
    line->session.optional = true;
    if (!json_has_text(stored, "run_id", preview->run.text)) {
        post_first(preview, line, part, stored);
        is_shown = json_get_text(stored, "message_id") != NULL;
    } else if (id && *id) {
        const PostKey key = line_key(preview->run.text, preview->draft);
        is_shown = line_edit(line, id, part, (Post){ .key = key.text }, NULL);
    }
    line->session.optional = false;

    if (is_shown) {
        g_free(preview->shown);
        preview->shown = g_strdup(part->rich);
    }
}

static void forget_draft(Preview *preview)
{
    g_clear_pointer(&preview->follower, follower_free);
    g_clear_pointer(&preview->shown, g_free);
}

void preview_end(Preview *preview, Line *line)
{
    if (preview->is_typing)
        line_show_typing(line, preview->reply_to, false);
    forget_draft(preview);
    g_free(preview->reply_to);
    *preview = (Preview){ 0 };
}

static void turn_to(Preview *preview, Line *line, const PGresult *rows)
{
    const Platform *platform = line_platform(line);
    if (!g_str_equal(preview->run.text, row_text(rows, 0, "run_id"))) {
        preview_end(preview, line);
        preview->run = id_from(row_text(rows, 0, "run_id"));
        preview->chat = id_from(row_text(rows, 0, "run_chat_id"));
        preview->reply_to = g_strdup(row_text(rows, 0, "run_reply_to"));
        preview->next_typing = platform->typing ? time_after_ms(TYPING_AFTER_MS) : G_MAXINT64;
    }
    if (preview->draft != row_int(rows, 0, "draft")) {
        forget_draft(preview);
        preview->draft = row_int(rows, 0, "draft");
        preview->next_edit =
            platform->edit_ms > 0 ? time_after_ms(settings.preview_ms) : G_MAXINT64;
    }
}

static void do_what_is_due(Preview *preview, Line *line, json_t *stored)
{
    const Platform *platform = line_platform(line);
    if (time_left_ms(preview->next_typing) <= 0) {
        line_show_typing(line, preview->reply_to, true);
        preview->is_typing = true;
        preview->next_typing =
            platform->typing_ms > 0 ? time_after_ms(platform->typing_ms) : G_MAXINT64;
    } else if (time_left_ms(preview->next_edit) > 0) {
        return;
    } else if (!preview->follower) {
        preview->follower = follower_new(&preview->chat, preview->draft);
        preview->next_edit = time_after_ms(CATCH_UP_MS);
    } else {
        show(preview, line, stored);
        preview->next_edit = time_after_ms(
            preview->shown ? platform->edit_ms : MIN(platform->edit_ms, settings.preview_ms));
    }
}

/* It returns after a lease in any case, since the news of a run's end may be lost. */
void preview_follow(Preview *preview, Line *line, Strand *strand, const PGresult *rows)
{
    json_auto_t *stored = row_value(rows, 0, "preview") ?: json_object();
    const int64_t until = time_after_ms(settings.lease_ms);
    turn_to(preview, line, rows);
    while (time_left_ms(until) > 0 &&
           strand_sleep(strand,
                        time_left_ms(MIN(until, MIN(preview->next_typing, preview->next_edit)))))
        do_what_is_due(preview, line, stored);
}

static bool find_doubtful(Line *line, const json_t *stored, char **message_id, GError **error)
{
    const char *key = json_get_text(stored, "key");
    const int64_t since = json_get_int(stored, "since");
    const Platform *platform = line_platform(line);
    if (line_would_ignore_repeat(line, since)) {
        *message_id = line_post(line, &(Part){ "…", "…" }, (Post){ .key = key }, error);
        return *message_id != NULL;
    }
    return !platform->recall ||
           platform->recall(&line->session, line->address, key, since, message_id, error);
}

bool preview_find_message(Line *line, const json_t *stored, char **message_id, GError **error)
{
    *message_id = g_strdup(json_get_text(stored, "message_id"));

    g_autoptr(GError) cause = NULL;
    if (*message_id || find_doubtful(line, stored, message_id, &cause) ||
        (cause->domain == PLATFORM_ERROR && cause->code != PLATFORM_ERROR_RETRY))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
