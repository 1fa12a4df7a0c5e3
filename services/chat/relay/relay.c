#include "services/chat/relay/relay.h"

#include "common/log.h"
#include "services/chat/relay/exchange.h"

enum { MAX_CALLS = 8, RETRY_MS = 500 };

typedef enum { SERVING, FINISHING, CUTTING_OFF } State;

/* Each call has a thread, which first waits to take it. One more starts those, and ends them. */
struct ModelRelay {
    ModelRelayCall call;
    RelayLine line;
    int64_t deadline;
    LogTrace trace;
    GThread *overseer;
    Cancel taking;
    Cancel calling;

    /* Under the lock of the run's Cancel, so that one wait serves both. */
    State state;
    int n_threads;
    bool has_taker;
    Spend spend;
    GError *refusal;
};

static GMutexLocker *lock(ModelRelay *relay)
{
    return g_mutex_locker_new(&relay->call.cancel->lock);
}

static void announce(ModelRelay *relay)
{
    g_cond_broadcast(&relay->call.cancel->changed);
}

static void await_news(ModelRelay *relay)
{
    g_cond_wait(&relay->call.cancel->changed, &relay->call.cancel->lock);
}

static int64_t ms_left(const ModelRelay *relay)
{
    return MAX(time_left_ms(relay->deadline), 1);
}

/* A call's thread */

/* Returns false once no more calls are to be taken. */
static bool take(ModelRelay *relay, RelayRequest *request)
{
    while (!sandbox_relay_take(&relay->line, ms_left(relay), &relay->taking, request))
        if (!cancel_sleep(&relay->taking, RETRY_MS, NULL))
            return false;

    g_autoptr(GMutexLocker) locked = lock(relay);
    relay->has_taker = false;
    announce(relay);
    return true;
}

static void record(ModelRelay *relay, const Spend *spend, const GError *error)
{
    g_autoptr(GMutexLocker) locked = lock(relay);
    relay->spend.input_tokens += spend->input_tokens;
    relay->spend.output_tokens += spend->output_tokens;
    relay->spend.nano_usd += spend->nano_usd;
    relay->spend.unpriced |= spend->unpriced;
    if (!relay->refusal && error_budget_refusal(error))
        relay->refusal = g_error_copy(error);
}

static void serve_one(ModelRelay *relay)
{
    g_auto(RelayRequest) request = { 0 };
    if (!take(relay, &request))
        return;

    g_autoptr(Db) db = db_new();
    db_set_lane(db, relay->call.meter.charge.user_id);
    Exchange exchange = {
        .folder = &relay->call.folder,
        .request = &request,
        .candidate = relay->call.candidate,
        .meter = relay->call.meter,
    };
    exchange.meter.db = db;
    exchange.meter.wait_ms = ms_left(relay);
    exchange.meter.cancel = &relay->calling;
    exchange.meter.waiting = NULL; /* only the run's own thread may report */
    g_autoptr(GError) error = NULL;
    exchange_serve(&exchange, &error);
    /* First, since a program that is refused may end its turn at once. */
    record(relay, &exchange.spend, error);
    if (error)
        exchange_refuse(&exchange, error);
}

static void *attend(void *data)
{
    ModelRelay *relay = data;
    log_trace = relay->trace;
    serve_one(relay);

    g_autoptr(GMutexLocker) locked = lock(relay);
    relay->n_threads--;
    announce(relay);
    return NULL;
}

/* The overseer's */

static void keep_a_taker(ModelRelay *relay)
{
    g_autoptr(GMutexLocker) locked = lock(relay);
    for (; relay->state == SERVING && !relay->call.cancel->triggered; await_news(relay)) {
        if (relay->has_taker || relay->n_threads == MAX_CALLS)
            continue;
        relay->has_taker = true;
        relay->n_threads++;
        g_thread_unref(g_thread_new("relayed call", attend, relay));
    }
}

static void let_finish(ModelRelay *relay)
{
    g_autoptr(GMutexLocker) locked = lock(relay);
    while (relay->state == FINISHING && !relay->call.cancel->triggered && relay->n_threads > 0)
        await_news(relay);
}

static void *oversee(void *data)
{
    ModelRelay *relay = data;
    keep_a_taker(relay);
    cancel_trigger(&relay->taking);
    let_finish(relay);
    cancel_trigger(&relay->calling);

    g_autoptr(GMutexLocker) locked = lock(relay);
    while (relay->n_threads > 0)
        await_news(relay);
    return NULL;
}

/* The run's */

ModelRelay *model_relay_start(const ModelRelayCall *call)
{
    const Charge *charge = &call->meter.charge;
    ModelRelay *relay = g_new(ModelRelay, 1);
    *relay = (ModelRelay){
        .call = *call,
        .line = { call->folder, call->relay, charge->run_id, charge->lease },
        .deadline = time_after_ms(call->max_ms),
        .trace = log_trace,
    };
    relay->overseer = g_thread_new("relay", oversee, relay);
    return relay;
}

Spend model_relay_take_spend(ModelRelay *relay)
{
    g_autoptr(GMutexLocker) locked = lock(relay);
    const Spend spend = relay->spend;
    relay->spend = (Spend){ 0 };
    return spend;
}

const GError *model_relay_refusal(ModelRelay *relay)
{
    g_autoptr(GMutexLocker) locked = lock(relay);
    return relay->refusal;
}

static void set_state(ModelRelay *relay, State state)
{
    g_autoptr(GMutexLocker) locked = lock(relay);
    relay->state = state;
    announce(relay);
}

Spend model_relay_stop(ModelRelay *relay, bool is_parking)
{
    set_state(relay, is_parking ? FINISHING : CUTTING_OFF);
    g_thread_join(relay->overseer);
    if (!is_parking)
        sandbox_relay_close(&relay->line);

    const Spend spend = relay->spend;
    cancel_clear(&relay->taking);
    cancel_clear(&relay->calling);
    g_clear_error(&relay->refusal);
    g_free(relay);
    return spend;
}
