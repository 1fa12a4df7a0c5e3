/* run_deliver.c - What a run sends to the conversation that it came from. */
#include "common/chat/run_state.h"
#include "common/outbox.h"
#include "common/text.h"

static void deliver(Db *db, const RunState *state, const char *kind, const char *text,
                    const char *subject_id)
{
    const NewDelivery delivery = {
        .conversation_id = state->conversation.text,
        .kind = kind,
        .text = text,
        .chat_id = state->chat.id.text,
        .run_id = state->id.text,
        .subject_id = subject_id,
        .reply_to = state->reply_to[0] ? state->reply_to : NULL,
    };
    if (state->conversation.text[0])
        outbox_add(db, &delivery);
}

void run_deliver_reply(Db *db, const RunState *state, const char *text)
{
    deliver(db, state, "reply", text, NULL);
}

void run_deliver_message(Db *db, const RunState *state, const NewMessage *message)
{
    if (g_str_equal(message->role, "assistant") && !text_is_blank(message->text) &&
        origin_converses(state->origin))
        run_deliver_reply(db, state, message->text);
    for (size_t i = 0; message->files_for_person && i < json_array_size(message->attachment_ids);
         i++)
        deliver(db, state, "file", NULL,
                json_string_value(json_array_get(message->attachment_ids, i)));
}

void run_deliver_approval(Db *db, const RunState *state, const Id *approval)
{
    deliver(db, state, "approval", NULL, approval->text);
}

/* A cause may quote a provider, or name a person and their spending, which is not for a guest. */
void run_deliver_failure(Db *db, const RunState *state, const RunReport *report)
{
    if (!state->conversation.text[0])
        return;
    /* If this fails, so does the commit. */
    g_autoptr(PGresult) account =
        db_query(db, "SELECT FROM users WHERE id = $1 AND role <> 'guest'",
                 DB_ARGS(state->chat.person.text), NULL);
    const char *for_guest = report->budget_refusal
                                ? "A budget does not allow it. Tell whoever runs this bot."
                                : "Try again later, or tell whoever runs this bot.";
    run_deliver_notice(db, state, "I could not answer. ",
                       PQntuples(account) ? report->cause : for_guest);
}

void run_deliver_notice(Db *db, const RunState *state, const char *opening, const char *text)
{
    g_autofree char *notice = g_strconcat(opening, text, NULL);
    deliver(db, state, "notice", notice, NULL);
}
