/* operations.c - The requests by which a worker serves a process's model calls.
 *
 * The response to a take carries one call, and stays open for as long as that is being answered.
 * So a call whose worker dies ends by itself.
 */
#include "services/sandbox/operations.h"

#include "common/sandbox/parcel.h"
#include "services/sandbox/caller.h"
#include "services/sandbox/relay/line.h"

#include <poll.h>

#define LINE_FIELDS                                                                                \
    { "relay", FIELD_ID, .about = "What the process was started with." },                          \
        { "run", FIELD_ID, .about = "The run that follows it." },                                  \
    {                                                                                              \
        "lease", FIELD_ID, .about = "The worker's on that run."                                    \
    }

static const Shape line_shape = { .fields = FIELDS(LINE_FIELDS) };

static const Shape piece_shape = {
    .fields = FIELDS({ "call", FIELD_ID, .about = "What came with the request." }),
};

static GMutex lock;
static GQueue taken; /* of RelayCall */

static Id read_id(const Caller *caller, const char *name)
{
    return id_from(json_get_text(caller->label, name));
}

static Line *find_line(const Caller *caller, GError **error)
{
    const Id relay = read_id(caller, "relay");
    return line_find(&caller->folder, &relay)
               ?: fail_null(error, APP_ERROR_TOO_MANY, "The server has too many files open.");
}

static void tell_request(Caller *caller, const RelayCall *call)
{
    GString *body = call->request.body;
    json_auto_t *label = json_pack("{s:s, s:O, s:I}", "call", call->id.text, "head",
                                   call->request.head, "length", (json_int_t)body->len);
    caller_tell(caller, g_string_append_len(parcel_new(label), body->str, (gssize)body->len));
}

static void hand_over(Caller *caller, RelayCall *call)
{
    g_mutex_lock(&lock);
    g_queue_push_tail(&taken, call);
    g_mutex_unlock(&lock);

    tell_request(caller, call);
    struct pollfd fds[] = { { caller->fd, .events = POLLRDHUP },
                            { call->fd, .events = POLLRDHUP } };
    poll(fds, G_N_ELEMENTS(fds), -1);

    g_mutex_lock(&lock);
    g_queue_remove(&taken, call);
    g_mutex_unlock(&lock);
    relay_call_end(call, 503, "Covey's worker left this call. Try again.");
}

static bool take(Caller *caller, GError **error)
{
    g_autoptr(Line) line = find_line(caller, error);
    if (!line)
        return false;
    const Id run = read_id(caller, "run");
    const Id lease = read_id(caller, "lease");
    g_autoptr(RelayCall) call = line_take(line, &run, &lease, caller->fd);
    if (call && relay_call_read_body(call))
        hand_over(caller, call);
    caller_answer(caller, parcel_new(caller->label));
    return true;
}

static RelayCall *find_taken(const char *id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = taken.head; link; link = link->next)
        if (g_str_equal(((RelayCall *)link->data)->id.text, id))
            return relay_call_ref(link->data);
    return NULL;
}

static bool pass_piece(Caller *caller, GError **error)
{
    g_autoptr(RelayCall) call = find_taken(json_get_text(caller->label, "call"));
    if (!call || !relay_call_write(call, caller->payload))
        return fail(error, APP_ERROR_NOT_FOUND, "The program has left the call.");
    caller_answer(caller, parcel_new(caller->label));
    return true;
}

static bool close_line(Caller *caller, GError **error)
{
    g_autoptr(Line) line = find_line(caller, error);
    if (!line)
        return false;
    const Id lease = read_id(caller, "lease");
    line_close(line, &lease);
    caller_answer(caller, parcel_new(caller->label));
    return true;
}

static json_t *handle_take(Request *request, GError **error)
{
    return caller_serve(request, &line_shape, take, error);
}

static json_t *handle_piece(Request *request, GError **error)
{
    return caller_serve(request, &piece_shape, pass_piece, error);
}

static json_t *handle_close(Request *request, GError **error)
{
    return caller_serve(request, &line_shape, close_line, error);
}

const Operation relay_operations[] = {
    { "POST", "/sandbox/folders/{id}/relay-take", "relays take", ACCESS_SIGNED, handle_take,
      "Wait for a process's next call to its model", .upload = true, .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/relay-send", "relays send", ACCESS_SIGNED, handle_piece,
      "Pass on a piece of the response to such a call", .upload = true, .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/relay-close", "relays close", ACCESS_SIGNED, handle_close,
      "Refuse a process's calls until another run follows it", .upload = true,
      .media_type = PARCEL_TYPE },
    { 0 },
};
