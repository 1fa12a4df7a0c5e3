#include "common/chat/run_state.h"

/* What the run was asked, and whether the model has since answered with that in its history. */
static json_t *read_question(Db *db, const RunState *state, const char *id, GError **error)
{
    return db_query_record(
        db,
        "SELECT r.identity_id, r.retried, r.in_history AND EXISTS (SELECT FROM runs WHERE chat_id = $1"
        "  AND turn > $2 AND in_history AND status NOT IN ('failed', 'cancelled')) AS superseded,"
        " (SELECT string_agg(text, E'\\n\\n' ORDER BY version) FROM messages"
        "  WHERE chat_id = $1 AND turn = $2 AND role = 'user') AS text,"
        " (SELECT json_agg(l.attachment_id ORDER BY m.version, l.position)"
        "  FROM messages m JOIN message_attachments l ON l.message_id = m.id"
        "  WHERE m.chat_id = $1 AND m.turn = $2 AND m.role = 'user') AS attachment_ids"
        " FROM runs r WHERE r.id = $3",
        DB_ARGS(state->chat.id.text, DB_INT(state->turn), id), "run", error);
}

static void retire(Db *db, RunState *state, const char *id)
{
    state->chat.version++;
    db_defer(db,
             "UPDATE runs r SET retried = true, in_history = false, version = $2"
             " WHERE id = $1" RETURNING_RUN,
             DB_ARGS(id, DB_INT(state->chat.version)), run_announce);
    chat_save(db, &state->chat);
}

bool run_retry(Db *db, const char *owner_id, const char *id, RunTicket *ticket, GError **error)
{
    RunState state;
    if (!run_lock(db, owner_id, id, &state, error))
        return false;
    if (!g_str_equal(state.chat.person.text, owner_id))
        return fail(error, APP_ERROR_FORBIDDEN, "Only its sender may send a message again.");
    if (!origin_converses(state.origin))
        return fail(error, APP_ERROR_CONFLICT, "Whatever started it decides when to try again.");
    if (!run_is(&state, "failed") && !run_is(&state, "cancelled"))
        return fail(error, APP_ERROR_CONFLICT,
                    "Only a failed or cancelled run can be retried, and this one is %s.",
                    state.status);

    json_auto_t *question = read_question(db, &state, id, error);
    if (!question)
        return false;
    if (json_get_bool(question, "superseded"))
        return fail(error, APP_ERROR_CONFLICT,
                    "The chat has moved on since that run. Send the message again instead.");
    /* What its tools did has been done, so the model must go on knowing it. */
    if (!json_get_bool(question, "retried") && state.progress.steps == 0)
        retire(db, &state, id);

    g_autofree char *dedupe_key = g_strconcat("retry:", id, NULL);
    const RunRequest request = {
        .owner_id = owner_id,
        .chat_id = state.chat.id.text,
        .text = json_get_text(question, "text"),
        .attachment_ids = json_object_get(question, "attachment_ids"),
        .dedupe_key = dedupe_key,
        .compacts = state.compacts,
        .autonomous = state.autonomous && state.origin == ORIGIN_PERSON,
        .conversation_id = state.conversation.text[0] ? state.conversation.text : NULL,
        .reply_to = state.reply_to[0] ? state.reply_to : NULL,
        .identity_id = json_get_text(question, "identity_id"),
        .max_output_tokens = state.max_output_tokens,
    };
    return run_enqueue(db, &request, ticket, error);
}
