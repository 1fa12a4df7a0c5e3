#include "services/connectors/platforms/telegram/outgoing.h"

#include "common/text.h"
#include "services/connectors/platforms/telegram/address.h"
#include "services/connectors/platforms/telegram/api.h"

#include <inttypes.h>

/* A toast is gone before more than a few words are read, so longer answers wait for a tap. */
enum { MAX_ANSWER_CHARS = 200, MAX_TOAST_CHARS = 30 };

/* Telegram allows about one message a second in a chat, 20 a minute in a group and 30 a second in
 * all. With their bursts, these stay a tenth below the last two, since requests can arrive closer
 * together than they left. Edits count as messages. */
static json_t *call_chat(Session *session, const json_t *address, TelegramCall call, GError **error)
{
    const int64_t chat_id = json_get_int(address, "chat_id");
    g_autofree char *chat = g_strdup_printf("chat %" PRId64, chat_id);
    g_autofree char *group = g_strdup_printf("group %" PRId64, chat_id);

    Rate *rate = call.rates;
    *rate++ = (Rate){ chat, .interval_ms = 1000, .burst = 3 };
    if (telegram_is_group(address))
        *rate++ = (Rate){ group, .interval_ms = 4000, .burst = 3 };
    *rate = (Rate){ "all", .interval_ms = 45, .burst = 4 };
    return telegram_call(session, &call, error);
}

/* Makes a message, following the group if it has become a supergroup. Returns the Message. */
static json_t *create(Session *session, json_t *address, TelegramCall call, GError **error)
{
    int64_t new_chat_id = 0;
    g_autoptr(GError) cause = NULL;
    call.creates = true;
    call.new_chat_id = &new_chat_id;
    json_object_update(call.params, address);
    json_t *message = call_chat(session, address, call, &cause);
    if (!new_chat_id) {
        if (cause)
            g_propagate_error(error, g_steal_pointer(&cause));
        return message;
    }
    json_object_set_new(address, "chat_id", json_integer(new_chat_id));
    json_object_update(call.params, address);
    json_object_del(call.params, "reply_parameters");
    return call_chat(session, address, call, error);
}

static json_t *keyboard_of(const Post *post)
{
    if (post->n_buttons == 0)
        return NULL;
    json_t *row = json_array();
    for (const Button *button = post->buttons; button < post->buttons + post->n_buttons; button++)
        json_array_append_new(
            row, json_pack("{s:s, s:s}", "text", button->label, "callback_data", button->value));
    return json_pack("{s:[o]}", "inline_keyboard", row);
}

/* For a preview, Telegram would fetch whatever address a model had been tricked into writing. */
static json_t *params_of(const Post *post)
{
    return json_pack("{s:s, s:s*, s:{s:b}, s:o*}", "text", post->text, "parse_mode",
                     post->plain ? NULL : "HTML", "link_preview_options", "is_disabled", true,
                     "reply_markup", keyboard_of(post));
}

static bool answer_press(Session *session, const Post *post, GError **error)
{
    if (!post->plain)
        return session_fail(session, error, PLATFORM_ERROR_MARKUP,
                            "A button's answer takes no formatting.");

    g_autofree char *text = text_summary(post->text, MAX_ANSWER_CHARS);
    json_auto_t *params = json_pack("{s:s?, s:s, s:b}", "callback_query_id",
                                    json_get_text(post->context, "callback_query_id"), "text", text,
                                    "show_alert", g_utf8_strlen(text, -1) > MAX_TOAST_CHARS);
    return telegram_do(session, &(TelegramCall){ "answerCallbackQuery", .params = params }, error);
}

char *telegram_post(Session *session, json_t *address, const Post *post, GError **error)
{
    if (post->context)
        return answer_press(session, post, error) ? g_strdup("") : NULL;

    json_auto_t *params = params_of(post);
    const json_int_t reply_to = telegram_message_number(address, post->reply_to);
    if (reply_to)
        json_object_set_new(
            params, "reply_parameters",
            json_pack("{s:I, s:b}", "message_id", reply_to, "allow_sending_without_reply", true));
    json_auto_t *message =
        create(session, address, (TelegramCall){ "sendMessage", .params = params }, error);
    return message ? telegram_message_id(address, message) : NULL;
}

bool telegram_edit(Session *session, json_t *address, const char *message_id, const Post *post,
                   GError **error)
{
    const int64_t number = telegram_message_number(address, message_id);
    if (!number)
        return session_fail(session, error, PLATFORM_ERROR_GONE,
                            "The group has moved since that message.");

    json_auto_t *params = params_of(post);
    json_object_set(params, "chat_id", json_object_get(address, "chat_id"));
    json_object_set_new(params, "message_id", json_integer(number));
    json_auto_t *message =
        call_chat(session, address, (TelegramCall){ "editMessageText", .params = params }, error);
    return message != NULL;
}

/* Pictures too go as documents, since Telegram would shrink a photo. Left to detect the type, it
 * would still make an animation of a GIF, and a sticker of a WebP. */
bool telegram_upload(Session *session, json_t *address, const Upload *upload, GError **error)
{
    json_auto_t *params = json_pack("{s:b}", "disable_content_type_detection", true);
    json_auto_t *message = create(
        session, address, (TelegramCall){ "sendDocument", params, .document = upload }, error);
    return message != NULL;
}

/* It ends by itself, with the next message or after five seconds. */
void telegram_typing(Session *session, json_t *address, const char *reply_to G_GNUC_UNUSED, bool on)
{
    if (!on)
        return;
    g_autofree char *key = g_strdup_printf("typing %" PRId64, json_get_int(address, "chat_id"));
    json_auto_t *params = json_pack("{s:s}", "action", "typing");
    json_object_update(params, address);
    telegram_do(session, &(TelegramCall){ "sendChatAction", params, .rates = { { .key = key } } },
                NULL);
}
