/* completions.c - OpenAI's Chat Completions, as its many imitators speak it. */
#include "common/text.h"
#include "services/chat/model/completions_request.h"
#include "services/chat/model/failure.h"
#include "services/chat/model/wire.h"

/* Reasoning goes back in the field that it came in. These are the indexes of the thoughts. */
enum {
    THOUGHT_FIELDS, /* members of the message */
    THOUGHT_PART,   /* a part of its content, as with Mistral */
    THOUGHT_DETAIL, /* an entry in its reasoning_details, as with OpenRouter */
};

enum { NO_INDEX = -1 };

#define XAI_TICKS_PER_USD 1e10

static const char *const reasoning_fields[] = { "reasoning_content", "reasoning", "thinking" };

/* Reading reasoning and text */

static Piece *thought(Assembly *assembly, int index)
{
    Piece *piece = assembly_find(assembly->thoughts, index);
    return piece ? piece : assembly_add_thought(assembly, index, json_object(), NULL);
}

/* Some servers send the same words under two names, so only one is read. */
static void read_reasoning_field(Assembly *assembly, const json_t *delta)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reasoning_fields); i++) {
        const json_t *text = json_object_get(delta, reasoning_fields[i]);
        if (!json_is_string(text))
            continue;
        /* DeepSeek wants the field back even if it stayed empty. */
        Piece *piece = thought(assembly, THOUGHT_FIELDS);
        if (piece->text->len == 0)
            piece->key = reasoning_fields[i];
        assembly_extend(assembly, piece, text);
        assembly_add_reasoning(assembly, text);
        if (json_string_length(text) > 0)
            return;
    }
}

static bool continues_detail(const Piece *piece, const json_t *detail)
{
    return piece && piece->key &&
           json_equal(json_object_get(piece->object, "type"), json_object_get(detail, "type")) &&
           json_get_int(piece->object, "index") == json_get_int(detail, "index");
}

/* Text and summaries come in fragments, with the signature in the last; the rest come whole. */
static void read_detail(Assembly *assembly, json_t *detail)
{
    Piece *piece = assembly_find(assembly->thoughts, THOUGHT_DETAIL);
    if (!continues_detail(piece, detail)) {
        const char *key = json_has_text(detail, "type", "reasoning.text") ? "text" : NULL;
        if (json_has_text(detail, "type", "reasoning.summary"))
            key = "summary";
        piece = assembly_add_thought(assembly, THOUGHT_DETAIL, json_copy(detail), key);
    }
    if (piece->key)
        assembly_extend(assembly, piece, json_object_get(detail, piece->key));
    if (!text_is_blank(json_get_text(detail, "signature")))
        assembly_set(assembly, piece, "signature", json_object_get(detail, "signature"));
}

static void read_reasoning(Assembly *assembly, const json_t *delta)
{
    read_reasoning_field(assembly, delta);

    const json_t *details = json_object_get(delta, "reasoning_details");
    for (size_t i = 0; i < json_array_size(details) && !assembly->error; i++)
        if (json_is_object(json_array_get(details, i)))
            read_detail(assembly, json_array_get(details, i));

    json_t *signed_by_google = json_object_get(delta, "extra_content");
    if (json_is_object(signed_by_google))
        assembly_set(assembly, thought(assembly, THOUGHT_FIELDS), "extra_content",
                     signed_by_google);
}

static void read_content_part(Assembly *assembly, const json_t *part)
{
    assembly_add_text(assembly, json_object_get(part, "text"));

    const json_t *thinking = json_object_get(part, "thinking");
    for (size_t i = 0; i < json_array_size(thinking); i++) {
        const json_t *text = json_object_get(json_array_get(thinking, i), "text");
        assembly_extend(assembly, thought(assembly, THOUGHT_PART), text);
        assembly_add_reasoning(assembly, text);
    }
}

static void read_content(Assembly *assembly, const json_t *delta)
{
    const json_t *content = json_object_get(delta, "content");
    for (size_t i = 0; i < json_array_size(content); i++)
        read_content_part(assembly, json_array_get(content, i));
    assembly_add_text(assembly, content);
    assembly_add_text(assembly, json_object_get(delta, "refusal"));
}

/* Reading tool calls. Servers leave indexes out, give every call the same one, or count fragments
 * with them; they repeat ids and names, or send them empty. */

typedef struct {
    int64_t index;
    const char *id;   /* never NULL */
    const char *name; /* never NULL */
    const json_t *arguments;
} Fragment;

/* The call that a fragment most likely continues, or NULL. */
static Piece *nearest_call(const GPtrArray *calls, const Fragment *fragment)
{
    for (guint i = calls->len; *fragment->id && i-- > 0;) {
        Piece *call = calls->pdata[i];
        if (json_has_text(call->object, "id", fragment->id) &&
            (call->index == fragment->index || !*fragment->name))
            return call;
    }
    Piece *call = assembly_find(calls, fragment->index);
    bool anonymous = !*fragment->id && !*fragment->name;
    return !call && anonymous && calls->len > 0 ? calls->pdata[calls->len - 1] : call;
}

static bool starts_another_call(const Piece *call, const Fragment *fragment)
{
    if (!*fragment->name || json_has_text(call->object, "name", ""))
        return false;
    if (*fragment->id && !json_has_text(call->object, "id", ""))
        return !json_has_text(call->object, "id", fragment->id);
    if (!json_has_text(call->object, "name", fragment->name))
        return call->text->len > 0 || fragment->index == NO_INDEX;
    bool has_arguments = json_is_object(fragment->arguments) ||
                         !text_is_blank(json_string_value(fragment->arguments));
    return call->walk.closed && has_arguments;
}

static void complete_names(Assembly *assembly, Piece *call, const Fragment *fragment)
{
    if (*fragment->id && json_has_text(call->object, "id", "")) {
        json_auto_t *id = json_string(fragment->id);
        assembly_set(assembly, call, "id", id);
    }
    if (*fragment->name && !json_has_text(call->object, "name", fragment->name)) {
        json_auto_t *name =
            json_sprintf("%s%s", json_get_text(call->object, "name"), fragment->name);
        assembly_set(assembly, call, "name", name);
    }
}

static void read_call(Assembly *assembly, const json_t *entry, int64_t unstated_index)
{
    const json_t *index = json_object_get(entry, "index");
    const json_t *function = json_object_get(entry, "function");
    const Fragment fragment = {
        .index = json_is_integer(index) ? json_integer_value(index) : unstated_index,
        .id = json_get_text(entry, "id") ?: "",
        .name = json_get_text(function, "name") ?: "",
        .arguments = json_object_get(function, "arguments"),
    };
    Piece *call = nearest_call(assembly->calls, &fragment);
    if (!call || starts_another_call(call, &fragment))
        call = assembly_add_call(assembly, fragment.index, fragment.id, fragment.name);
    complete_names(assembly, call, &fragment);
    assembly_add_arguments(assembly, call, fragment.arguments);
    assembly_set(assembly, call, "extra_content", json_object_get(entry, "extra_content"));
}

/* Reading a chunk */

static void read_finish(Assembly *assembly, const json_t *choice)
{
    const char *reason = json_get_text(choice, "finish_reason");
    if (text_is_blank(reason))
        return;
    assembly->stopped = true;
    if (g_str_has_suffix(reason, "length") || g_str_equal(reason, "max_tokens")) /* Requesty */
        assembly->reply->truncated = true;
    else if (g_str_has_prefix(reason, "content_filter"))
        failure_filtered(assembly_error(assembly));
    else if (g_strv_contains(
                 (const char *[]){ "error", "abort", "insufficient_system_resource", NULL },
                 reason))
        assembly_report(assembly, choice);
}

static void read_choice(Assembly *assembly, const json_t *choice)
{
    const json_t *delta = json_object_get(choice, "delta");
    const bool whole = !json_is_object(delta);
    if (whole)
        delta = json_object_get(choice, "message");

    read_reasoning(assembly, delta);
    read_content(assembly, delta);
    const json_t *calls = json_object_get(delta, "tool_calls");
    for (size_t i = 0; i < json_array_size(calls) && !assembly->error; i++)
        read_call(assembly, json_array_get(calls, i), whole ? (int64_t)i : NO_INDEX);
    read_finish(assembly, choice);
    assembly->stopped = assembly->stopped || (whole && json_is_object(delta));
}

/* OpenRouter's price depends on the host that it picks. With a key of the customer's own, its cost
 * is only a fee on top of that host's. Others have a "cost" too, in units of their own. */
static double read_bill(const json_t *counts)
{
    const json_t *has_own_key = json_object_get(counts, "is_byok");
    if (!has_own_key)
        return json_number_value(json_object_get(counts, "cost_in_usd_ticks")) / XAI_TICKS_PER_USD;

    const json_t *details = json_object_get(counts, "cost_details");
    const double upstream = json_number_value(json_object_get(details, "upstream_inference_cost"));
    return json_number_value(json_object_get(counts, "cost")) +
           (json_is_true(has_own_key) ? upstream : 0);
}

/* Beside OpenAI's place, there are DeepSeek's, Mistral's and Together's. */
static int64_t count_cached(const json_t *counts)
{
    int64_t cached = token_count(json_object_get(counts, "prompt_tokens_details"), "cached_tokens");
    static const char *const names[] = { "prompt_cache_hit_tokens", "num_cached_tokens",
                                         "cached_tokens" };
    for (size_t i = 0; cached == 0 && i < G_N_ELEMENTS(names); i++)
        cached = token_count(counts, names[i]);
    return cached;
}

bool completions_read_usage(Usage *usage, const json_t *chunk)
{
    const json_t *counts = json_object_get(chunk, "usage");
    if (!json_is_object(counts))
        counts = json_object_get(json_object_get(chunk, "x_groq"), "usage");
    const int64_t input = token_count(counts, "prompt_tokens");
    const int64_t written = token_count(counts, "completion_tokens");
    const int64_t thought =
        token_count(json_object_get(counts, "completion_tokens_details"), "reasoning_tokens");
    /* xAI and Google leave reasoning out of completion_tokens, and DeepInfra at times out of the
     * total too. OpenRouter, which states a cost, only estimates reasoning, and may overshoot. */
    const bool is_left_out = thought > written && !json_object_get(counts, "cost");
    const int64_t output =
        MAX(is_left_out ? written + thought : written, token_count(counts, "total_tokens") - input);
    if (input + output == 0)
        return false;

    const json_t *details = json_object_get(counts, "prompt_tokens_details");
    const int64_t stored = /* the second name is Requesty's */
        token_count(details, "cache_write_tokens") ?: token_count(details, "caching_tokens");
    usage_set(usage, input, count_cached(counts), stored, output);
    usage->reasoning_tokens = thought ?: output - written;
    usage->billed_usd = read_bill(counts);
    return true;
}

static void read_chunk(Assembly *assembly, json_t *chunk)
{
    const json_t *choice = json_array_get(json_object_get(chunk, "choices"), 0);
    /* Groq says here why it stopped a stream early, beside an ordinary finish_reason. */
    const json_t *groq = json_object_get(chunk, "x_groq");
    if (!text_is_blank(json_get_text(groq, "error")))
        assembly_report(assembly, groq);
    else if (choice)
        read_choice(assembly, choice);
    /* Usage alone is what closes a stream, even from a server that gives no finish_reason. */
    bool closing = completions_read_usage(&assembly->reply->usage, chunk) && !choice;
    assembly->complete = assembly->stopped || closing;
}

/* Gemini's signatures belong with the reasoning, which goes to no other model. */
static void move_call_extras(const json_t *calls, json_t *message)
{
    json_auto_t *extras = json_array();
    for (size_t i = 0; i < json_array_size(calls); i++) {
        json_t *call = json_array_get(calls, i);
        json_array_append(extras, json_object_get(call, "extra_content") ?: json_null());
        if (json_object_del(call, "extra_content") == 0)
            json_object_set(message, REPLAY_CALL_EXTRAS, extras);
    }
}

static json_t *replay(Assembly *assembly)
{
    const GPtrArray *thoughts = assembly->thoughts;
    json_auto_t *message = json_object();
    json_auto_t *details = json_array();
    for (guint i = 0; i < thoughts->len; i++) {
        Piece *piece = thoughts->pdata[i];
        if (piece->index == THOUGHT_FIELDS)
            json_object_update(message, piece_object(piece));
        else if (piece->index == THOUGHT_DETAIL)
            json_array_append(details, piece_object(piece));
        else
            json_object_set_new(message, "content",
                                json_pack("[{ss s[{ss ss}]}]", "type", "thinking", "thinking",
                                          "type", "text", "text", piece->text->str));
    }
    if (json_array_size(details) > 0) {
        json_object_del(message, "reasoning"); /* the details hold the same words */
        json_object_set(message, "reasoning_details", details);
    }
    move_call_extras(assembly->reply->tool_calls, message);
    return json_object_size(message) > 0 ? g_steal_pointer(&message) : NULL;
}

const Wire wire_completions = {
    .call_path = "/chat/completions",
    .models_path = "/models",
    .key_prefix = "Authorization: Bearer ",
    .describe_tool = completions_describe_tool,
    .compose = completions_compose,
    .read = read_chunk,
    .replay = replay,
};
