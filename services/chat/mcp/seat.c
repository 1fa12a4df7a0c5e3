#include "services/chat/mcp/seat.h"

#include "common/id.h"

enum { N_SEATS = 12, PER_PERSON = 4 };

struct Seat {
    Id person; /* empty if it is free */
};

static GMutex lock;
static Seat seats[N_SEATS];

Seat *seat_take(const char *person_id, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Seat *free_seat = NULL;
    int n_theirs = 0;
    for (size_t i = 0; i < N_SEATS; i++) {
        n_theirs += g_str_equal(seats[i].person.text, person_id);
        if (!*seats[i].person.text)
            free_seat = &seats[i];
    }
    if (!free_seat || n_theirs >= PER_PERSON)
        return fail_null(
            error, APP_ERROR_TOO_MANY,
            "Too many requests are waiting for MCP servers: a person may have %d, and the "
            "server %d. Try again when one has ended.",
            PER_PERSON, N_SEATS);
    free_seat->person = id_from(person_id);
    return free_seat;
}

void seat_leave(Seat *seat)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    *seat = (Seat){ 0 };
}
