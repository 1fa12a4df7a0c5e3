#include "common/api/router.h"

#define PLACEHOLDER "{id}"

static GArray *routes;

void router_init(OperationTable table)
{
    routes = g_array_new(false, false, sizeof(Route));
    for (; *table; table++) {
        for (const Operation *operation = *table; operation->method; operation++) {
            if (!operation->access || !operation->handle || !operation->summary)
                g_error("%s lacks its access, handler or summary", operation->name);
            Route route = {
                .operation = operation,
                .query_schema = operation->query ? shape_schema(operation->query, NULL) : NULL,
                .body_schema = operation_body_schema(operation, NULL),
                .tally = metrics_add_operation(operation->name),
            };
            g_array_append_val(routes, route);
        }
    }
}

static bool matches(const Operation *operation, const char *path, Id *id)
{
    const char *pattern = operation->path;
    const char *placeholder = strchr(pattern, '{');
    if (!placeholder)
        return g_str_equal(pattern, path);

    size_t before = (size_t)(placeholder - pattern);
    if (strncmp(pattern, path, before) != 0)
        return false;
    *id = id_from(path + before);
    id->text[strcspn(id->text, "/")] = '\0';
    return (g_uuid_string_is_valid(id->text) || (operation->keyed && id_is_key(id->text))) &&
           g_str_equal(placeholder + strlen(PLACEHOLDER), path + before + strlen(id->text));
}

const Route *router_find(const char *method, const char *path, Id *id, GString *allowed,
                         GError **error)
{
    for (size_t i = 0; i < routes->len; i++) {
        const Route *route = &g_array_index(routes, Route, i);
        if (!matches(route->operation, path, id))
            continue;
        if (g_str_equal(route->operation->method, method))
            return route;
        g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->operation->method);
    }
    if (allowed->len > 0)
        return fail_null(error, APP_ERROR_NO_METHOD, "This path takes only %s.", allowed->str);
    return fail_null(error, APP_ERROR_NOT_FOUND,
                     "No such record or operation. /api/openapi.json lists the operations.");
}

ErrorFormat router_error_format(const char *path)
{
    for (size_t i = 0; i < routes->len; i++) {
        const Operation *operation = g_array_index(routes, Route, i).operation;
        if (strncmp(operation->path, path, strcspn(operation->path + 1, "/") + 2) == 0)
            return operation->format_error;
    }
    return NULL;
}
