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

void parcel_name_tree(json_t *label, const Folder *folder)
{
    if (*folder->tree.text)
        json_object_set_new(label, "tree", json_string(folder->tree.text));
}

bool parcel_take_tree(json_t *label, Folder *folder, GError **error)
{
    if (!json_object_get(label, "tree"))
        return true;
    const char *id = json_get_text(label, "tree") ?: "";
    if (!g_uuid_string_is_valid(id))
        return fail(error, APP_ERROR_INVALID, "tree must be an id.");
    folder->tree = id_from(id);
    json_object_del(label, "tree");
    return true;
}
