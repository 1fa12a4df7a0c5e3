#include "services/chat/relay/client.h"

#include "common/sandbox/parcel.h"
#include "common/sandbox/relay.h"
#include "common/sandbox/sandbox.h"

enum { MAX_LABEL_BYTES = 256 * 1024 };

void relay_request_clear(RelayRequest *request)
{
    json_decref(request->head);
    g_clear_pointer(&request->body, g_bytes_unref);
    g_clear_pointer(&request->hold, trip_free);
}

static GString *pack_line(const RelayLine *line)
{
    json_auto_t *label = json_pack("{s:s, s:s, s:s}", "relay", line->relay.text, "run",
                                   line->run_id, "lease", line->lease);
    return parcel_new(label);
}

/* Leaves in bytes what came after it. */
static json_t *read_label(Trip *trip, GString *bytes)
{
    const char *end = NULL;
    while (!(end = memchr(bytes->str, '\n', bytes->len)))
        if (bytes->len > MAX_LABEL_BYTES || trip_read(trip, bytes, NULL) <= 0)
            return NULL;
    json_t *label = json_parse(bytes->str, (size_t)(end - bytes->str), NULL);
    g_string_erase(bytes, 0, end + 1 - bytes->str);
    return label;
}

bool sandbox_relay_take(const RelayLine *line, int64_t max_ms, Cancel *cancel,
                        RelayRequest *request)
{
    g_autoptr(Trip) trip = sandbox_post(&line->folder, "relay-take", pack_line(line),
                                        (Patience){ max_ms, RELAY_MAX_BODY_BYTES }, cancel);
    g_autoptr(GString) body = g_string_new(NULL);
    json_auto_t *label = read_label(trip, body);
    const char *call = json_get_text(label, "call");
    const size_t length = (size_t)json_get_int(label, "length");
    if (!call || !g_uuid_string_is_valid(call) || length > RELAY_MAX_BODY_BYTES)
        return false;
    while (body->len < length)
        if (trip_read(trip, body, NULL) <= 0)
            return false;

    *request = (RelayRequest){
        .call = id_from(call),
        .head = json_incref(json_object_get(label, "head")),
        .body = g_string_free_to_bytes(g_string_truncate(g_steal_pointer(&body), length)),
        .hold = g_steal_pointer(&trip),
    };
    return true;
}

/* Consumes the parcel. */
static bool tell(const Folder *folder, const char *verb, GString *parcel, Cancel *cancel)
{
    g_autoptr(Trip) trip = sandbox_post(folder, verb, parcel, (Patience){ 0 }, cancel);
    g_autoptr(GBytes) receipt = trip_finish(trip, g_string_new(NULL), NULL);
    return receipt != NULL;
}

bool sandbox_relay_send(const Folder *folder, const Id *call, const GString *bytes, Cancel *cancel)
{
    json_auto_t *label = json_pack("{s:s}", "call", call->text);
    return tell(folder, "relay-send",
                g_string_append_len(parcel_new(label), bytes->str, (gssize)bytes->len), cancel);
}

void sandbox_relay_close(const RelayLine *line)
{
    tell(&line->folder, "relay-close", pack_line(line), NULL);
}
