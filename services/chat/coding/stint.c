#include "services/chat/coding/stint.h"

#include "common/sandbox/announce.h"
#include "services/chat/coding/metering.h"
#include "services/chat/turn/hooked.h"

bool stint_report(Stint *stint, RunReport *report)
{
    metering_add_spend(stint, report);
    g_clear_pointer(&stint->draft, draft_free);
    return turn_report(stint->turn, report);
}

void stint_show(Stint *stint, const json_t *news)
{
    g_string_append(stint->text, json_get_text(news, "text") ?: "");
    g_string_append(stint->reasoning, json_get_text(news, "reasoning") ?: "");
    if (!stint->draft && !hooked_holds_replies(stint->turn))
        stint->draft = draft_new(stint->turn->run);
    if (stint->draft)
        draft_extend(stint->draft, stint->text, stint->reasoning);
}

static void scrub(const Stint *stint, GString *text)
{
    if (stint->scrubber)
        scrubber_apply(stint->scrubber, text);
}

void stint_scrub(const Stint *stint, json_t *value)
{
    if (!stint->scrubber)
        return;
    for (size_t i = 0; i < json_array_size(value); i++)
        stint_scrub(stint, json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        stint_scrub(stint, json_object_iter_value(at));
    if (json_is_string(value)) {
        g_autoptr(GString) text =
            g_string_new_len(json_string_value(value), (gssize)json_string_length(value));
        scrub(stint, text);
        json_string_setn(value, text->str, text->len);
    }
}

/* What messages point to, until they are stored. */
typedef struct {
    NewMessage messages[2];
    size_t count;
    json_t *calls;
    GString *result;
    GString *trimmed;
} Batch;

static void batch_clear(Batch *batch)
{
    json_decref(batch->calls);
    if (batch->result)
        g_string_free(batch->result, true);
    if (batch->trimmed)
        g_string_free(batch->trimmed, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

/* Returns false if a hook has ended the run instead. */
static bool make_reply(Stint *stint, NewMessage *message)
{
    Turn *turn = stint->turn;
    scrub(stint, stint->text);
    scrub(stint, stint->reasoning);
    if (!hooked_outbound(turn, stint->text, &(RunReport){ 0 }))
        return false;
    turn->run->progress.steps++;
    *message = (NewMessage){
        .role = "assistant",
        .text = stint->text->str,
        .reasoning = stint->reasoning->str,
        .model = turn_candidate(turn)->model,
        .replay = stint->replay,
        .replay_key = stint->replay ? stint->session_key : NULL,
    };
    return true;
}

static bool add_reply(Stint *stint, const json_t *record, Batch *batch)
{
    g_string_assign(stint->text, json_get_text(record, "text") ?: "");
    g_string_assign(stint->reasoning, json_get_text(record, "reasoning") ?: "");
    NewMessage *message = &batch->messages[batch->count++];
    if (!make_reply(stint, message))
        return false;

    const json_t *call = json_object_get(record, "call");
    if (call) {
        g_autoptr(GString) arguments = g_string_new(NULL);
        json_append(arguments, json_object_get(call, "arguments"));
        scrub(stint, arguments);
        message->tool_calls = batch->calls =
            json_pack("[{s:s, s:s, s:s}]", "id", json_get_text(call, "id"), "name",
                      json_get_text(call, "name"), "arguments", arguments->str);
    }
    return true;
}

static void add_result(const Stint *stint, const json_t *record, Batch *batch)
{
    const char *id = json_get_text(record, "call_id");
    batch->result = g_string_new(json_get_text(record, "text"));
    scrub(stint, batch->result);
    stint_scrub(stint, json_object_get(record, "details"));
    if (batch->result->len > MAX_RESULT_BYTES)
        batch->trimmed = call_trim(batch->result, MAX_RESULT_BYTES, id);
    batch->messages[batch->count++] = (NewMessage){
        .role = "tool",
        .text = (batch->trimmed ?: batch->result)->str,
        .whole_text = batch->trimmed ? batch->result->str : NULL,
        .call_id = id,
        .tool = json_get_text(record, "tool"),
        .is_error = json_get_bool(record, "is_error"),
        .details = json_object_get(record, "details"),
    };
}

static bool is_result(const json_t *record)
{
    return json_get_text(record, "call_id") != NULL;
}

/* A report has one reply at most, since it ends one draft. Moves next past what it has stored. */
static bool store_some(Stint *stint, const json_t *records, size_t *next)
{
    g_auto(Batch) batch = { 0 };
    RunReport report = { .outcome = OUTCOME_CONTINUES, .messages = batch.messages };
    const json_t *record = json_array_get(records, *next);
    if (!is_result(record)) {
        if (!add_reply(stint, record, &batch))
            return false;
        record = json_array_get(records, *next + 1);
    }
    if (is_result(record))
        add_result(stint, record, &batch);
    if (json_get_bool(record, "writes"))
        report.begins_tool = json_get_text(record, "tool");

    report.n_messages = batch.count;
    if (!stint_report(stint, &report))
        return false;
    *next += batch.count;
    stint->n_stored += (int64_t)batch.count;
    g_string_truncate(stint->text, 0);
    g_string_truncate(stint->reasoning, 0);
    if (report.begins_tool)
        folder_announce(stint->turn->db, folder_name(&stint->turn->lineup->folder));
    return true;
}

bool stint_store(Stint *stint, const json_t *records)
{
    for (size_t next = 0; next < json_array_size(records);)
        if (!store_some(stint, records, &next))
            return false;
    return true;
}

void stint_store_last(Stint *stint, bool is_truncated, const RunReport *report)
{
    NewMessage message;
    if (!make_reply(stint, &message))
        return;
    message.truncated = is_truncated;
    RunReport last = *report;
    last.messages = &message;
    last.n_messages = 1;
    stint_report(stint, &last);
}
