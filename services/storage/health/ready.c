/* ready.c - Says whether every part of Covey is ready. */
#include "common/redis/bus.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/storage/health/survey.h"
#include "services/storage/operations.h"

static const Shape health_shape = {
    .name = "Health",
    .fields =
        FIELDS({ "ready", FIELD_BOOLEAN, .about = "True; otherwise the answer is a 503." },
               { "warning", FIELD_TEXT, .nullable = true,
                 .about = "Why commands cannot run, if they cannot." },
               { "parts", FIELD_RECORD, .list = true,
                 .shape = SHAPE({ "name", FIELD_TEXT, .about = "A database or service." },
                                { "ready", FIELD_BOOLEAN, .about = "Whether it answers." }) }),
};

static void add_part(json_t *parts, GString *down, const char *name, bool ready)
{
    json_array_append_new(parts, json_pack("{s:s, s:b}", "name", name, "ready", ready));
    if (!ready)
        g_string_append_printf(down, "%s%s", down->len > 0 ? ", " : "", name);
}

static json_t *show_health(Request *request, GError **error)
{
    json_auto_t *parts = json_array();
    g_autoptr(GString) down = g_string_new(NULL);
    int64_t copies[N_SERVICES];
    bool has_redis = bus_count_ready(service_names, N_SERVICES, copies);

    add_part(parts, down, "postgres", db_exec(request->db, "SELECT", DB_NO_ARGS, NULL));
    add_part(parts, down, "redis", has_redis);
    for (size_t i = 0; has_redis && i < N_SERVICES; i++)
        add_part(parts, down, service_names[i], copies[i] > 0);

    /* A host that forbids sandboxes is no reason to turn people away from their chats. */
    g_autofree char *warning = sandbox_check();
    add_part(parts, down, "sandbox", warning != NULL);

    if (down->len > 0)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "Not ready: %s.", down->str);
    return json_pack("{s:b, s:s?, s:O}", "ready", true, "warning",
                     text_is_blank(warning) ? NULL : warning, "parts", parts);
}

const Operation health_operations[] = {
    { "GET", "/api/health", "health show", ACCESS_PUBLIC, show_health,
      "Check that every service is ready", .output = &health_shape },
    { 0 },
};
