#include "common/sandbox/parcel.h"

#include "common/error.h"

GString *parcel_new(const json_t *label)
{
    GString *parcel = g_string_new(NULL);
    json_append(parcel, label);
    return g_string_append_c(parcel, '\n');
}

json_t *parcel_open(GBytes *parcel, GBytes **rest, GError **error)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(parcel, &size);
    const char *end = size > 0 ? memchr(bytes, '\n', size) : NULL;
    if (!end)
        return fail_null(error, APP_ERROR_MALFORMED, "The body must start with a line of JSON.");

    size_t length = (size_t)(end - bytes) + 1;
    json_t *label = json_parse(bytes, length, error);
    if (label)
        *rest = g_bytes_new_from_bytes(parcel, length, size - length);
    return label;
}
