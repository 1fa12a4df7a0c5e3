/* messages.c - Posts and edits, finding a post again, and the sign that the bot is at work. */
#include "services/connectors/platforms/slack/api.h"
#include "services/connectors/platforms/slack/slack.h"

#define TAG_TYPE "covey_message"
#define WORK_EMOJI "eyes"

enum { SECTION_CHARS = 3000 };
enum { CLOCK_SKEW_SECONDS = 5 * 60, RECALL_PAGE = 200, RECALL_PAGES = 10 };

bool slack_settle_address(Session *session, json_t *address, GError **error)
{
    if (json_get_text(address, "channel"))
        return true;
    json_auto_t *answer =
        slack_call(session, SLACK_OPEN_DM,
                   json_pack("{s:s*}", "users", json_get_text(address, "user")), error);
    if (!answer)
        return false;
    const char *channel = json_get_text(json_object_get(answer, "channel"), "id");
    if (!channel)
        return session_fail(session, error, PLATFORM_ERROR_RETRY,
                            "Slack named no channel for the DM.");
    json_object_set_new(address, "channel", json_string(channel));
    return true;
}

/* A new object with the channel, and the thread under that name if there is one. */
static json_t *place_of(const json_t *address, const char *thread_name)
{
    return json_pack("{s:s, s:s*}", "channel", json_get_text(address, "channel"), thread_name,
                     json_get_text(address, "thread_ts"));
}

static json_t *button_element(const Button *button)
{
    json_t *label = json_pack("{s:s, s:s}", "type", "plain_text", "text", button->label);
    return json_pack("{s:s, s:o, s:s, s:s}", "type", "button", "text", label, "action_id",
                     button->value, "value", button->value);
}

static json_t *actions_block(const Post *post)
{
    json_t *elements = json_array();
    for (size_t i = 0; i < post->n_buttons; i++)
        json_array_append_new(elements, button_element(&post->buttons[i]));
    return json_pack("{s:s, s:o}", "type", "actions", "elements", elements);
}

static json_t *section_block(const char *mrkdwn)
{
    json_t *text = json_pack("{s:s, s:s, s:b}", "type", "mrkdwn", "text", mrkdwn, "verbatim", true);
    return json_pack("{s:s, s:o, s:b}", "type", "section", "text", text, "expand", true);
}

/* Blocks hide `text`, so it is repeated in a section. Where that cannot hold it, the buttons go
 * beneath it as an attachment, and nobody approves what they were not shown. */
static json_t *layout_with_buttons(const Post *post)
{
    if (post->plain || g_utf8_strlen(post->text, -1) > SECTION_CHARS)
        return json_pack("{s:[{s:[o]}]}", "attachments", "blocks", actions_block(post));
    return json_pack("{s:[o, o]}", "blocks", section_block(post->text), actions_block(post));
}

/* Without link_names, and with `verbatim`, Slack makes no mention out of bare words. */
static json_t *with_content(json_t *arguments, const Post *post)
{
    json_object_set_new(arguments, "text", json_string(post->text));
    if (post->n_buttons > 0)
        json_object_update_new(arguments, layout_with_buttons(post));
    return arguments;
}

/* Unlike chat.postEphemeral, this also works where the bot is not a member. */
static bool answer_command(Session *session, const char *url, const Post *post, GError **error)
{
    json_auto_t *message = with_content(
        json_pack("{s:s, s:b}", "response_type", "ephemeral", "mrkdwn", !post->plain), post);
    g_autoptr(GBytes) body = json_format_bytes(message);
    const PlatformRequest request = {
        .method = "POST",
        .url = url,
        .headers = (const char *const[]){ SLACK_JSON_HEADER, NULL },
        .body = body,
        .rates = { { .key = "responses" } },
        .creates = true,
    };
    g_auto(PlatformResponse) response = { 0 };
    return slack_send(session, &request, &response, error);
}

static bool whisper(Session *session, json_t *address, const Post *post, GError **error)
{
    const char *response_url = json_get_text(post->context, "response_url");
    if (response_url)
        return answer_command(session, response_url, post, error);
    if (!slack_settle_address(session, address, error))
        return false;

    json_t *arguments = with_content(place_of(address, "thread_ts"), post);
    json_object_set(arguments, "user", json_object_get(post->context, "user"));
    return slack_do(session, SLACK_POST_EPHEMERAL, arguments, error);
}

/* What slack_recall() looks for. */
static json_t *tag_new(const char *key)
{
    return json_pack("{s:s, s:{s:s}}", "event_type", TAG_TYPE, "event_payload", "key", key);
}

/* Links are not unfurled: Slack would fetch them, and a model can be led to put secrets in one. */
char *slack_post(Session *session, json_t *address, const Post *post, GError **error)
{
    if (post->context)
        return whisper(session, address, post, error) ? g_strdup("") : NULL;
    if (!slack_settle_address(session, address, error))
        return NULL;

    json_t *arguments = with_content(place_of(address, "thread_ts"), post);
    json_object_set_new(arguments, "mrkdwn", json_boolean(!post->plain));
    json_object_set_new(arguments, "unfurl_links", json_false());
    json_object_set_new(arguments, "unfurl_media", json_false());
    json_object_set_new(arguments, "metadata", tag_new(post->key));
    json_auto_t *answer = slack_call(session, SLACK_POST_MESSAGE, arguments, error);
    return answer ? g_strdup(json_get_text(answer, "ts") ?: "") : NULL;
}

/* Slack keeps what an edit leaves out, so buttons go only for empty lists. It does not keep
 * `parse`, whose default for an edit would show each link as its markup. */
bool slack_edit(Session *session, json_t *address, const char *message_id, const Post *post,
                GError **error)
{
    if (!slack_settle_address(session, address, error))
        return false;
    json_t *arguments =
        json_pack("{s:s, s:s, s:s, s:[], s:[]}", "channel", json_get_text(address, "channel"), "ts",
                  message_id, "parse", "none", "blocks", "attachments");
    return slack_do(session, SLACK_UPDATE, with_content(arguments, post), error);
}

/* Recall */

typedef struct {
    const char *key;
    const char *self;
    char *found;
    bool is_unsure; /* a post of ours has lost its tag, and may be the one */
} Search;

static void search_page(Search *search, const json_t *messages)
{
    search->is_unsure |= !json_is_array(messages);
    for (size_t i = 0; i < json_array_size(messages) && !search->found; i++) {
        const json_t *message = json_array_get(messages, i);
        const json_t *tag = json_object_get(json_object_get(message, "metadata"), "event_payload");
        if (json_has_text(tag, "key", search->key))
            search->found = g_strdup(json_get_text(message, "ts") ?: "");
        else if (!tag && !json_object_get(message, "files"))
            search->is_unsure |= json_has_text(message, "user", search->self);
    }
}

static json_t *read_page(Session *session, const json_t *address, int64_t since, const char *cursor,
                         GError **error)
{
    json_t *arguments = place_of(address, "ts");
    json_object_update_new(arguments,
                           json_pack("{s:I, s:i, s:b, s:s*}", "oldest",
                                     (json_int_t)since - CLOCK_SKEW_SECONDS, "limit", RECALL_PAGE,
                                     "include_all_metadata", true, "cursor", cursor));
    bool is_thread = json_get_text(address, "thread_ts") != NULL;
    return slack_call(session, is_thread ? SLACK_REPLIES : SLACK_HISTORY, arguments, error);
}

bool slack_recall(Session *session, const json_t *address, const char *key, int64_t since,
                  char **message_id, GError **error)
{
    json_auto_t *settled = json_deep_copy(address);
    if (!slack_settle_address(session, settled, error))
        return false;

    Search search = { .key = key, .self = json_get_text(session->bot->identity, "user_id") };
    g_autofree char *cursor = NULL;
    for (int n_pages = 0; n_pages < RECALL_PAGES; n_pages++) {
        json_auto_t *page = read_page(session, settled, since, cursor, error);
        if (!page)
            return false;
        search_page(&search, json_object_get(page, "messages"));
        g_free(cursor);
        cursor = g_strdup(json_get_text(json_object_get(page, "response_metadata"), "next_cursor")
                              ?: "");
        if (search.found || !*cursor)
            break;
    }
    *message_id = search.found;
    return search.found || (!*cursor && !search.is_unsure) ||
           session_fail(session, error, PLATFORM_ERROR_REFUSED,
                        "Slack's history does not show whether the message arrived.");
}

/* At work */

/* False if it is still to do. It never waits for a rate, since a reply may be next in line. */
static bool react(const Session *session, SlackMethod method, json_t *address, const char *ts)
{
    Session hasty = *session;
    hasty.optional = true;
    if (!slack_settle_address(&hasty, address, NULL))
        return false;
    g_autoptr(GError) cause = NULL;
    json_t *arguments = json_pack("{s:s, s:s, s:s}", "channel", json_get_text(address, "channel"),
                                  "timestamp", ts, "name", WORK_EMOJI);
    return slack_do(&hasty, method, arguments, &cause) ||
           platform_error_is(cause, PLATFORM_ERROR_GONE) ||
           (method == SLACK_REMOVE_REACTION && platform_error_is(cause, PLATFORM_ERROR_REFUSED));
}

/* Only Slack's AI apps can show that they type, so the bot reacts to the message instead. The
 * address remembers where, and a reaction that a crash or an outage left behind goes next time. */
void slack_show_work(Session *session, json_t *address, const char *reply_to, bool on)
{
    const char *wanted = on ? reply_to : NULL;
    const char *shown = json_get_text(address, "reacted_to");
    if (g_strcmp0(wanted, shown) == 0 ||
        (shown && !react(session, SLACK_REMOVE_REACTION, address, shown)))
        return;
    json_object_del(address, "reacted_to");
    if (wanted && react(session, SLACK_ADD_REACTION, address, wanted))
        json_object_set_new(address, "reacted_to", json_string(wanted));
}
