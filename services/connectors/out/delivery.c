#include "services/connectors/out/delivery.h"

#include "common/chat/chat.h"
#include "common/log.h"
#include "common/metrics.h"
#include "common/redis/bus.h"
#include "common/settings.h"
#include "services/connectors/out/content.h"
#include "services/connectors/out/preview.h"

#define REPEAT_LABEL "*Sent again, as it may not have arrived:*"
#define NEVER_CONFIRMED                                                                            \
    "The platform confirmed neither of two tries, so it may or may not have arrived."

/* In units of COVEY_RETRY_MS: a minute by default. */
enum { LONGEST_PAUSE = 120 };

typedef struct {
    Line *line;
    const PGresult *row;
    const char *id;
    json_t *context;
    Content content;
    char *replaces;
    size_t part;         /* the next to send */
    int64_t doubt_since; /* these two are of earlier tries at it */
    int64_t doubts;
    int64_t stored_doubts; /* as this thread last read or wrote the row */
    bool is_uncertain;     /* a part was given up in doubt */
    bool is_unrecorded;    /* a part went out, and the row could not be told */
} Delivery;

static void delivery_clear(Delivery *delivery)
{
    json_decref(delivery->context);
    content_clear(&delivery->content);
    g_free(delivery->replaces);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

#define WHERE_OURS " WHERE id = $3 AND status = 'pending' AND " SQL_HOLDS_LEASE

/* The lease is not enough: its last holder may have had a write under way as we read the row, and
 * then have sent this very part. */
#define WHERE_UNCHANGED WHERE_OURS " AND parts_sent = $4 AND doubts = $5 RETURNING true"
#define UNCHANGED_VALUES(delivery)                                                                 \
    LEASE_VALUES((delivery)->line), (delivery)->id, DB_INT((int64_t)(delivery)->part),             \
        DB_INT((delivery)->stored_doubts)

static bool mark_in_doubt(void *data, GError **error)
{
    Delivery *delivery = data;
    if (!line_write(
            delivery->line,
            "UPDATE deliveries SET doubts = $6 + 1,"
            " doubt_since = coalesce(to_timestamp(nullif($7::bigint, 0)), now())" WHERE_UNCHANGED,
            DB_ARGS(UNCHANGED_VALUES(delivery), DB_INT(delivery->doubts),
                    DB_INT(delivery->doubt_since)),
            error))
        return false;
    delivery->stored_doubts = delivery->doubts + 1;
    return true;
}

/* Whoever is looking at its chat learns that it is late, or no longer is. */
static void tell_chat(const Delivery *delivery)
{
    const char *chat_id = row_text(delivery->row, 0, "chat_id");
    if (chat_id)
        bus_publish(NEWS_CHAT, row_text(delivery->row, 0, "chat_owner_id"), chat_id, NULL);
}

/* The platform has it, so this is recorded whoever holds the lease by now. */
static bool mark_part_done(Delivery *delivery, GError **error)
{
    bool is_whole = ++delivery->part >= content_length(&delivery->content);
    delivery->doubts = delivery->stored_doubts = delivery->doubt_since = 0;
    return db_exec(
        delivery->line->session.db,
        "UPDATE deliveries SET parts_sent = $2, doubts = 0, doubt_since = NULL, tries = 0,"
        " uncertain = uncertain OR $4, error = CASE WHEN uncertain OR $4 THEN $5 END,"
        " status = CASE WHEN NOT $3 THEN status WHEN uncertain OR $4 THEN 'unknown' ELSE 'sent' END,"
        " text = CASE WHEN NOT $3 OR uncertain OR $4 THEN text END,"
        " context = CASE WHEN NOT $3 OR uncertain OR $4 THEN context END,"
        " finished_at = CASE WHEN $3 THEN now() END"
        " WHERE id = $1 AND status = 'pending' AND parts_sent < $2",
        DB_ARGS(delivery->id, DB_INT((int64_t)delivery->part), DB_BOOL(is_whole),
                DB_BOOL(delivery->is_uncertain), NEVER_CONFIRMED),
        error);
}

static bool may_work_later(const GError *cause)
{
    return platform_error_is(cause, PLATFORM_ERROR_RETRY) ||
           platform_error_is(cause, PLATFORM_ERROR_DOUBTFUL) ||
           platform_error_is(cause, PLATFORM_ERROR_UNAUTHORIZED) ||
           error_is(cause, APP_ERROR_UNAVAILABLE) || error_is(cause, APP_ERROR_CANCELLED);
}

static bool will_try_again(const Delivery *delivery, const GError *cause)
{
    return error_is(cause, APP_ERROR_CANCELLED) ||
           (may_work_later(cause) && !row_bool(delivery->row, 0, "is_last_try"));
}

/* Any failure but a doubtful one takes back the doubt that this try raised. */
static bool mark_failure(const Delivery *delivery, const GError *cause, GError **error)
{
    bool is_stopping = error_is(cause, APP_ERROR_CANCELLED);
    bool goes_on = will_try_again(delivery, cause);
    int64_t units = MIN(1 << MIN(row_int(delivery->row, 0, "tries"), 10), LONGEST_PAUSE);
    int64_t pause_ms = MAX(delivery->line->session.retry_after_ms, units * settings.retry_ms);
    return line_write(
        delivery->line,
        "UPDATE deliveries SET tries = tries + 1, error = coalesce($6, error), due_at = in_ms($7),"
        " doubts = CASE WHEN $9 THEN doubts ELSE $10 END,"
        " doubt_since = CASE WHEN $9 OR $10 > 0 THEN doubt_since END,"
        " status = CASE WHEN $8 THEN status WHEN $9 OR $10 > 0 THEN 'unknown' ELSE 'failed' END,"
        " finished_at = CASE WHEN NOT $8 THEN now() END" WHERE_UNCHANGED,
        DB_ARGS(UNCHANGED_VALUES(delivery), is_stopping ? NULL : platform_error_text(cause),
                DB_INT(is_stopping ? 0 : pause_ms), DB_BOOL(goes_on),
                DB_BOOL(platform_error_is(cause, PLATFORM_ERROR_DOUBTFUL)),
                DB_INT(delivery->doubts)),
        error);
}

/* Sending a part */

static Post post_of(const Delivery *delivery, const PostKey *key)
{
    bool is_last = delivery->part + 1 == content_length(&delivery->content);
    return (Post){
        .key = key->text,
        .reply_to = delivery->part == 0 ? row_text(delivery->row, 0, "reply_to") : NULL,
        .context = delivery->context,
        .buttons = delivery->content.approval.buttons,
        .n_buttons = is_last ? delivery->content.approval.n_buttons : 0,
    };
}

/* With a part given, that is sent in place of the delivery's own. */
static bool create(Delivery *delivery, const PostKey *key, const Part *part, GError **error)
{
    Line *line = delivery->line;
    Upload upload = delivery->content.file;
    upload.key = key->text;

    line->session.before_create = mark_in_doubt;
    line->session.data = delivery;
    g_autofree char *id = NULL;
    if (!upload.bytes)
        id = line_post(line, part ?: delivery->content.parts->pdata[delivery->part],
                       post_of(delivery, key), error);
    bool made = upload.bytes ? line_upload(line, &upload, error) : id != NULL;
    line->session.before_create = NULL;
    return made;
}

/* The label shares the message where there is room, and otherwise goes ahead of it. */
static bool repeat_with_label(Delivery *delivery, const PostKey *key, GError **error)
{
    const Dialect *dialect = line_platform(delivery->line)->dialect;
    const Content *content = &delivery->content;
    if (content->parts && content->parts->len == 1) {
        g_autofree char *text = g_strconcat(REPEAT_LABEL "\n\n", content->markdown, NULL);
        g_autoptr(GPtrArray) labelled = markup_render(dialect, text);
        if (labelled->len == 1)
            return create(delivery, key, labelled->pdata[0], error);
    }
    g_autoptr(GPtrArray) label = markup_render(dialect, REPEAT_LABEL);
    const PostKey label_key = line_key(key->text, 0);
    g_autofree char *id =
        line_post(delivery->line, label->pdata[0], (Post){ .key = label_key.text }, error);
    return id && create(delivery, key, NULL, error);
}

typedef enum { SEARCH_FAILED, SEARCH_FOUND, SEARCH_NOT_THERE, SEARCH_CANNOT_TELL } Search;

/* Where it cannot tell, it makes sure that the platform is up, so as not to spend the one repeat on
 * an outage. */
static Search search(Delivery *delivery, const PostKey *key, GError **error)
{
    Line *line = delivery->line;
    const Platform *platform = line_platform(line);
    g_autoptr(GError) cause = NULL;
    g_autofree char *id = NULL;
    if (!platform->recall || !delivery->content.parts || delivery->context)
        json_decref(platform->identify(&line->session, &cause));
    else if (platform->recall(&line->session, line->address, key->text, delivery->doubt_since, &id,
                              &cause))
        return id ? SEARCH_FOUND : SEARCH_NOT_THERE;

    if (!cause || (cause->domain == PLATFORM_ERROR && cause->code != PLATFORM_ERROR_RETRY))
        return SEARCH_CANNOT_TELL;
    g_propagate_error(error, g_steal_pointer(&cause));
    return SEARCH_FAILED;
}

static bool settle_doubt(Delivery *delivery, const PostKey *key, GError **error)
{
    Search result = search(delivery, key, error);
    if (result == SEARCH_FAILED || result == SEARCH_FOUND)
        return result == SEARCH_FOUND;
    if (result == SEARCH_NOT_THERE) {
        delivery->doubts = delivery->doubt_since = 0;
        return create(delivery, key, NULL, error);
    }
    if (delivery->doubts == 1)
        return repeat_with_label(delivery, key, error);
    delivery->is_uncertain = true;
    return true;
}

/* False, with no error, if there is no such message to overwrite. */
static bool overwrite(Delivery *delivery, const PostKey *key, GError **error)
{
    if (delivery->part > 0 || !delivery->replaces || !*delivery->replaces ||
        !delivery->content.parts)
        return false;
    g_autoptr(GError) cause = NULL;
    if (line_edit(delivery->line, delivery->replaces, delivery->content.parts->pdata[0],
                  post_of(delivery, key), &cause))
        return true;
    if (may_work_later(cause))
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool send_part(Delivery *delivery, GError **error)
{
    const PostKey key = line_key(delivery->id, (int64_t)delivery->part);
    if (overwrite(delivery, &key, error) || *error)
        return !*error;
    if (delivery->doubts == 0 || line_would_ignore_repeat(delivery->line, delivery->doubt_since))
        return create(delivery, &key, NULL, error);
    return settle_doubt(delivery, &key, error);
}

/* The streamed message becomes this delivery's first part. */
static bool adopt_preview(Delivery *delivery, GError **error)
{
    Line *line = delivery->line;
    const char *run_id = row_text(delivery->row, 0, "origin_id");
    json_auto_t *stored = row_value(delivery->row, 0, "preview");
    if (!run_id || !delivery->content.parts || !json_has_text(stored, "run_id", run_id))
        return true;

    g_clear_pointer(&delivery->replaces, g_free);
    return preview_find_message(line, stored, &delivery->replaces, error) &&
           line_write(
               line,
               "WITH cleared AS (UPDATE conversations SET preview = NULL WHERE id = $5 AND " SQL_HOLDS_LEASE
               ")"
               " UPDATE deliveries SET replaces = $4" WHERE_OURS " RETURNING true",
               DB_ARGS(LEASE_VALUES(line), delivery->id, delivery->replaces, line->conversation_id),
               error);
}

static bool send_parts(Delivery *delivery, GError **error)
{
    if (!content_load(&delivery->content, &delivery->line->session, delivery->row, error) ||
        !adopt_preview(delivery, error))
        return false;
    do {
        if (delivery->part < content_length(&delivery->content) && !send_part(delivery, error))
            return false;
        delivery->is_unrecorded = !mark_part_done(delivery, error);
        if (delivery->is_unrecorded)
            return false;
    } while (delivery->part < content_length(&delivery->content));
    return true;
}

/* cause is NULL if it went out. */
static void note_try(const Delivery *delivery, const GError *cause)
{
    const char *outcome = "sent";
    if (!cause) {
        metrics_count(COUNT_DELIVERIES_SENT, 1);
    } else if (will_try_again(delivery, cause)) {
        metrics_count(COUNT_DELIVERIES_POSTPONED, 1);
        outcome = "postponed";
    } else {
        metrics_count(COUNT_DELIVERIES_FAILED, 1);
        outcome = "failed";
    }
    log_event(G_LOG_LEVEL_INFO, "delivery",
              json_pack("{s:s*, s:s, s:s, s:s}", "run_id", row_text(delivery->row, 0, "origin_id"),
                        "delivery_id", delivery->id, "connector_id",
                        delivery->line->session.bot->id.text, "outcome", outcome));
}

bool delivery_send(Line *line, const PGresult *rows, GError **error)
{
    g_auto(Delivery) delivery = {
        .line = line,
        .row = rows,
        .id = row_text(rows, 0, "id"),
        .context = row_value(rows, 0, "context"),
        .replaces = g_strdup(row_text(rows, 0, "replaces")),
        .part = (size_t)row_int(rows, 0, "parts_sent"),
        .doubt_since = row_int(rows, 0, "doubt_since"),
        .doubts = row_int(rows, 0, "doubts"),
        .stored_doubts = row_int(rows, 0, "doubts"),
    };
    g_autoptr(GError) cause = NULL;
    bool is_sent = send_parts(&delivery, &cause);
    note_try(&delivery, cause);
    if (delivery.is_unrecorded) { /* it must stay in doubt */
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    bool recorded = is_sent || mark_failure(&delivery, cause, error);
    if (cause || row_int(rows, 0, "tries") > 0)
        tell_chat(&delivery);
    return recorded;
}
