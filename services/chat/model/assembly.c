#include "services/chat/model/assembly.h"

#include "services/chat/model/failure.h"

static void piece_free(void *data)
{
    Piece *piece = data;
    json_decref(piece->object);
    g_string_free(piece->text, true);
    g_free(piece);
}

void assembly_init(Assembly *assembly, const Endpoint *endpoint, Reply *reply)
{
    *assembly = (Assembly){
        .endpoint = endpoint,
        .reply = reply,
        .filter = filter_new(reply->text, reply->reasoning),
        .calls = g_ptr_array_new_with_free_func(piece_free),
        .written = json_array(),
        .thoughts = g_ptr_array_new_with_free_func(piece_free),
    };
}

void assembly_clear(Assembly *assembly)
{
    filter_free(assembly->filter);
    g_ptr_array_unref(assembly->calls);
    json_decref(assembly->written);
    g_ptr_array_unref(assembly->thoughts);
    g_clear_error(&assembly->error);
}

void assembly_report(Assembly *assembly, const json_t *object)
{
    failure_from_event(assembly->endpoint, object, assembly_error(assembly));
}

/* Counts bytes towards the limit. Returns whether there are any, and room for them. */
static bool reserve(Assembly *assembly, size_t length)
{
    assembly->size += length;
    if (assembly->size > MAX_REPLY_BYTES)
        return model_fail(assembly_error(assembly), MODEL_ERROR_REJECTED,
                          "The reply was stopped at the limit of %d MiB. Ask for less at a time.",
                          MAX_REPLY_BYTES >> 20);
    return length > 0;
}

static size_t written_size(const json_t *value)
{
    return json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

static void append_string(GString *out, const json_t *text)
{
    g_string_append_len(out, json_string_value(text), (gssize)json_string_length(text));
}

void assembly_add_text(Assembly *assembly, const json_t *text)
{
    if (!reserve(assembly, json_string_length(text)))
        return;
    assembly->has_text = true;
    assembly->latest_text = text;
    filter_feed(assembly->filter, json_string_value(text), json_string_length(text));
}

void assembly_add_reasoning(Assembly *assembly, const json_t *text)
{
    if (!reserve(assembly, json_string_length(text)))
        return;
    if (assembly->new_paragraph && assembly->reply->reasoning->len > 0)
        g_string_append(assembly->reply->reasoning, "\n\n");
    assembly->new_paragraph = false;
    append_string(assembly->reply->reasoning, text);
}

void assembly_extend(Assembly *assembly, Piece *piece, const json_t *text)
{
    if (reserve(assembly, json_string_length(text)))
        append_string(piece->text, text);
}

void assembly_set(Assembly *assembly, Piece *piece, const char *key, json_t *value)
{
    bool is_news =
        value && !json_is_null(value) && !json_equal(value, json_object_get(piece->object, key));
    if (is_news && reserve(assembly, written_size(value)))
        json_object_set(piece->object, key, value);
}

static Piece *add_piece(Assembly *assembly, GPtrArray *pieces, const Piece *start)
{
    if (pieces->len >= MAX_PIECES)
        model_fail(
            assembly_error(assembly), MODEL_ERROR_REJECTED,
            "The reply was stopped at the limit of %d tool calls or blocks of reasoning. Ask for less at a time.",
            MAX_PIECES);
    reserve(assembly, written_size(start->object));

    Piece *piece = g_memdup2(start, sizeof *start);
    piece->text = g_string_new(NULL);
    g_ptr_array_add(pieces, piece);
    return piece;
}

Piece *assembly_add_thought(Assembly *assembly, int64_t index, json_t *object, const char *key)
{
    return add_piece(assembly, assembly->thoughts,
                     &(Piece){ .index = index, .object = object, .key = key });
}

Piece *assembly_add_call(Assembly *assembly, int64_t index, const char *id, const char *name)
{
    json_t *call = json_pack("{ss ss}", "id", id ? id : "", "name", name ? name : "");
    return add_piece(assembly, assembly->calls,
                     &(Piece){ .index = index, .object = call, .key = "arguments" });
}

void assembly_add_arguments(Assembly *assembly, Piece *call, const json_t *arguments)
{
    const size_t start = call->text->len;
    if (json_object_size(arguments) > 0 && reserve(assembly, written_size(arguments)))
        json_append(call->text, arguments);
    assembly_extend(assembly, call, arguments);
    braces_walk(&call->walk, call->text->str + start, call->text->len - start);
}

Piece *assembly_find(const GPtrArray *pieces, int64_t index)
{
    for (guint i = pieces->len; i-- > 0;) {
        Piece *piece = pieces->pdata[i];
        if (piece->index == index)
            return piece;
    }
    return NULL;
}

json_t *piece_object(Piece *piece)
{
    if (piece->key)
        json_object_set_new(piece->object, piece->key,
                            json_stringn_nocheck(piece->text->str, piece->text->len));
    return piece->object;
}

int64_t token_count(const json_t *object, const char *key)
{
    double count = json_number_value(json_object_get(object, key));
    return (int64_t)CLAMP(count, 0, 1e8);
}

void usage_set(Usage *usage, int64_t input, int64_t cached, int64_t cache_write, int64_t output)
{
    usage->reported = true;
    usage->input_tokens = input;
    usage->cached_tokens = MIN(cached, input);
    usage->cache_write_tokens = MIN(cache_write, input - usage->cached_tokens);
    usage->output_tokens = output;
}

static void finish_call(Reply *reply, Piece *call)
{
    if (json_has_text(call->object, "name", ""))
        return;
    if (call->text->len == 0)
        g_string_assign(call->text, "{}");
    if (json_has_text(call->object, "id", ""))
        json_object_set_new(call->object, "id",
                            json_sprintf("call_%08x%08x", g_random_int(), g_random_int()));
    json_array_append(reply->tool_calls, piece_object(call));
}

static Piece *find_call_without_arguments(const GPtrArray *calls, const char *name)
{
    for (guint i = 0; i < calls->len; i++) {
        Piece *call = calls->pdata[i];
        if (call->text->len == 0 && json_has_text(call->object, "name", name))
            return call;
    }
    return NULL;
}

/* A server that parsed any calls has the say, but may have failed to read their arguments. */
static void add_written_calls(Assembly *assembly)
{
    const bool has_streamed = assembly->calls->len > 0;
    for (size_t i = 0; i < json_array_size(assembly->written) && !assembly->error; i++) {
        const json_t *written = json_array_get(assembly->written, i);
        const char *name = json_get_text(written, "name");
        Piece *call = has_streamed ? find_call_without_arguments(assembly->calls, name)
                                   : assembly_add_call(assembly, 0, NULL, name);
        if (call)
            assembly_add_arguments(assembly, call, json_object_get(written, "arguments"));
    }
}

void assembly_finish(Assembly *assembly)
{
    assembly->reply->signalled = filter_finish(assembly->filter);
    add_written_calls(assembly);
    for (guint i = 0; i < assembly->calls->len; i++)
        finish_call(assembly->reply, assembly->calls->pdata[i]);
}
