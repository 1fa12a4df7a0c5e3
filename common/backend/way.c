#include "common/backend/way.h"

#include "common/error.h"
#include "common/internal.h"
#include "common/log.h"
#include "common/text.h"

enum { ASK_PATIENCE_MS = 5 * 1000, ASK_BYTES = 1024 * 1024, CAUSE_CHARS = 500 };

Way *way_new(const char *key, const Id *store)
{
    Way *way = g_atomic_rc_box_new0(Way);
    way->key = g_strdup(key);
    way->store = *store;
    return way;
}

Way *way_ref(Way *way)
{
    return g_atomic_rc_box_acquire(way);
}

static void way_clear(void *data)
{
    Way *way = data;
    g_free(way->url);
    g_free(way->pin);
    g_free(way->key);
    g_clear_pointer(&way->tunnel, tunnel_close);
}

void way_unref(Way *way)
{
    g_atomic_rc_box_release_full(way, way_clear);
}

/* With this, covey-backend's nginx turns a stranger away before it stores their body, which it must
 * do for a signature to be checked. It commands nothing. Caller frees. */
static char *pass_header(const Way *way)
{
    g_autofree char *text = g_strconcat("pass ", way->key, NULL);
    g_autofree char *pass = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strconcat("Covey-Pass: ", pass, NULL);
}

HttpTransfer *way_send(const Way *way, Signed request, Patience patience, Cancel *cancel)
{
    request.store = way->store.text;
    g_autofree char *signature = signature_make(&request, way->key, time(NULL));
    g_autofree char *authorization = g_strconcat("Authorization: ", signature, NULL);
    g_autofree char *store = g_strconcat("Covey-Store: ", request.store, NULL);
    g_autofree char *run = g_strconcat("Covey-Run: ", log_trace.run_id, NULL);
    g_autofree char *pass = way->pin ? pass_header(way) : NULL;
    const HttpRequest http = {
        .method = request.method,
        .headers = (const char *[]){ authorization, store, run, pass, NULL },
        .body = request.body,
        .trust.pin = way->pin,
        .max_bytes = patience.bytes,
        .total_ms = patience.ms,
    };
    return internal_start(way->url, request.path, http, cancel);
}

char *way_ask(const Way *way, const char *method, const char *path, GError **error)
{
    g_autoptr(HttpTransfer) transfer = way_send(way, (Signed){ method, path, .body = NULL },
                                                (Patience){ ASK_PATIENCE_MS, ASK_BYTES }, NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    if (!http_read_all(transfer, body, error)) {
        g_prefix_error(error, "Its sandbox cannot be reached: ");
        return NULL;
    }
    if (http_status(transfer) < 300)
        return text_from_bytes(body->str, body->len);

    json_auto_t *problem = json_parse(body->str, body->len, NULL);
    const char *detail = json_get_text(problem, "detail");
    if (!detail)
        return fail_null(error, APP_ERROR_UPSTREAM,
                         "Something answers there with status %d, but no sandbox does.",
                         http_status(transfer));
    g_autofree char *cause = text_summary(detail, CAUSE_CHARS);
    return fail_null(error, APP_ERROR_UPSTREAM, "Its sandbox refuses: %s", cause);
}
