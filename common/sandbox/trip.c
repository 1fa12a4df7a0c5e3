#include "common/sandbox/trip.h"

#include "common/backend/link.h"
#include "common/error.h"
#include "common/sandbox/folder.h"

enum { QUIET_MS = 5 * 1000 }; /* after which a backend is asked whether it is still there */

struct Trip {
    int backend;
    Way *way; /* with the next, NULL if there is a problem */
    HttpTransfer *transfer;
    GError *problem;
};

Trip *trip_begin(int backend, Signed request, Patience patience, Cancel *cancel)
{
    Trip *trip = g_new0(Trip, 1);
    trip->backend = backend;
    trip->way = link_find(backend, &trip->problem);
    if (trip->way)
        trip->transfer = way_send(trip->way, request, patience, cancel);
    return trip;
}

void trip_free(Trip *trip)
{
    http_free(trip->transfer);
    g_clear_pointer(&trip->way, way_unref);
    g_clear_error(&trip->problem);
    g_free(trip);
}

static void report_silence(const Trip *trip, GError **error)
{
    if (trip->backend != BACKEND_BUILT_IN)
        link_doubt(trip->backend);
    fail(error, APP_ERROR_UNAVAILABLE,
         "%s is not answering, and commands run nowhere else. One that had begun was cut off. Try "
         "again in a moment.",
         trip->backend == BACKEND_BUILT_IN ? "The sandbox" : "This project's backend");
}

static void report_refusal(const Trip *trip, const GString *body, GError **error)
{
    static const struct {
        int status;
        AppError code;
    } codes[] = {
        { 404, APP_ERROR_NOT_FOUND }, { 409, APP_ERROR_CONFLICT }, { 413, APP_ERROR_TOO_LARGE },
        { 422, APP_ERROR_INVALID },   { 429, APP_ERROR_TOO_MANY }, { 502, APP_ERROR_UPSTREAM },
    };
    AppError code = APP_ERROR_UNAVAILABLE;
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (codes[i].status == http_status(trip->transfer))
            code = codes[i].code;

    json_auto_t *problem = json_parse(body->str, body->len, NULL);
    const char *detail = json_get_text(problem, "detail");
    if (detail)
        fail(error, code, "%s", detail);
    else
        report_silence(trip, error);
}

/* A quiet command and a host that has vanished look alike, until the host is asked. */
static bool await_news(const Trip *trip)
{
    while (trip->backend != BACKEND_BUILT_IN && !http_await(trip->transfer, QUIET_MS)) {
        g_autoptr(Way) way = link_find(trip->backend, NULL);
        if (!way)
            return false;
    }
    return true;
}

gssize trip_read(Trip *trip, GString *out, GError **error)
{
    if (trip->problem) {
        g_propagate_error(error, g_error_copy(trip->problem));
        return -1;
    }
    g_autoptr(GError) cause = NULL;
    gssize n_read = await_news(trip) ? http_read(trip->transfer, out, &cause) : -1;
    if (error_is(cause, APP_ERROR_CANCELLED))
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (error_is(cause, APP_ERROR_TOO_LARGE))
        fail(error, APP_ERROR_UPSTREAM, TRIP_TOO_MUCH);
    else if (n_read < 0)
        report_silence(trip, error);
    return n_read;
}

GBytes *trip_finish(Trip *trip, GString *start, GError **error)
{
    g_autoptr(GString) body = start;
    gssize n_read = 0;
    while ((n_read = trip_read(trip, body, error)) > 0)
        continue;
    if (n_read < 0)
        return NULL;
    if (http_status(trip->transfer) < 300)
        return g_string_free_to_bytes(g_steal_pointer(&body));
    report_refusal(trip, body, error);
    return NULL;
}
