#include "common/api/upload.h"

#include "common/api/sideline.h"

enum {
    LARGE_BYTES = 4 * MIB,
    N_SEATS = 3,
    SEATS_EACH = 2,
    PATIENCE_MS = 50 * 1000, /* nginx gives up on a body that is not taken for a minute */
    RETRY_MS = 20,
};

typedef struct {
    Id person; /* empty if it is free */
    GBytes *body;
} Seat;

static GMutex lock;
static Seat seats[N_SEATS];

static Seat *take_seat(const Id *person)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Seat *vacant = NULL;
    int n_own = 0;
    for (Seat *seat = seats; seat < seats + N_SEATS; seat++) {
        n_own += g_str_equal(seat->person.text, person->text);
        vacant = *seat->person.text ? vacant : seat;
    }
    if (!vacant || n_own >= SEATS_EACH)
        return NULL;
    vacant->person = *person;
    return vacant;
}

static void leave_seat(void *data)
{
    Seat *seat = data;
    g_clear_pointer(&seat->body, g_bytes_unref);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    seat->person = (Id){ 0 };
}

static Seat *await_seat(Request *request, GError **error)
{
    const int64_t deadline = time_after_ms(PATIENCE_MS);
    Seat *seat = NULL;
    while (!(seat = take_seat(&request->user))) {
        if (time_left_ms(deadline) < 0)
            return fail_null(error, APP_ERROR_TOO_MANY,
                             "Covey takes in %d large uploads at a time. Try again shortly.",
                             N_SEATS);
        Cancel *cancel = sideline_begin(request, error);
        if (!cancel || !cancel_sleep(cancel, RETRY_MS, error))
            return NULL;
    }
    return seat;
}

GBytes *upload_read(Request *request, GError **error)
{
    /* Only a person or another service gets a large body past nginx. */
    const size_t length = g_ascii_strtoull(request_param(request, "CONTENT_LENGTH"), NULL, 10);
    if (length <= LARGE_BYTES || !*request->user.text)
        return request_read_body(request, MAX_UPLOAD_BYTES, error);

    Seat *seat = await_seat(request, error);
    if (!seat)
        return NULL;
    seat->body = request_read_body(request, MAX_UPLOAD_BYTES, error);
    if (seat->body)
        return g_bytes_new_with_free_func(g_bytes_get_data(seat->body, NULL), length, leave_seat,
                                          seat);
    leave_seat(seat);
    return NULL;
}
