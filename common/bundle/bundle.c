#include "common/bundle/bundle.h"

#include "common/sandbox/parcel.h"
#include "common/text.h"

#include <openssl/sha.h>

enum { MAX_PATH_BYTES = 1000, MAX_NAME_BYTES = 255, MAX_DEPTH = 32, SHOWN_CHARS = 120 };

/* A packed bundle's list is read only if it is no longer than a full one could be. */
enum { MAX_LIST_BYTES = BUNDLE_MAX_FILES * (MAX_PATH_BYTES + 64) };

static void free_file(void *data)
{
    BundleFile *file = data;
    g_free(file->path);
    g_bytes_unref(file->content);
    g_free(file);
}

Bundle *bundle_new(void)
{
    Bundle *bundle = g_new0(Bundle, 1);
    bundle->files = g_ptr_array_new_with_free_func(free_file);
    return bundle;
}

void bundle_free(Bundle *bundle)
{
    g_ptr_array_unref(bundle->files);
    g_free(bundle);
}

static void *refuse_path(const char *path, const char *fault, GError **error)
{
    g_autofree char *text = text_from_bytes(path, strlen(path));
    g_autofree char *shown = text_summary(text, SHOWN_CHARS);
    return fail_null(error, APP_ERROR_INVALID, "The path `%s` %s.", shown, fault);
}

static bool is_plain_text(const char *path)
{
    for (const char *at = path; *at; at++)
        if (g_ascii_iscntrl(*at))
            return false;
    return g_utf8_validate(path, -1, NULL);
}

char *bundle_clean_path(const char *path, GError **error)
{
    if (strlen(path) > MAX_PATH_BYTES)
        return refuse_path(path, "is too long", error);
    if (!is_plain_text(path))
        return refuse_path(path, "is not plain UTF-8 text", error);
    if (*path == '/' || *path == '\\')
        return refuse_path(path, "leads out of its folder", error);

    g_auto(GStrv) names = g_strsplit_set(path, "/\\", -1);
    g_autoptr(GString) clean = g_string_new(NULL);
    int depth = 0;
    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, ".."))
            return refuse_path(path, "leads out of its folder", error);
        if (!**name || g_str_equal(*name, "."))
            continue;
        if (strlen(*name) > MAX_NAME_BYTES || ++depth > MAX_DEPTH)
            return refuse_path(path, "is too long", error);
        g_string_append_printf(clean, "%s%s", clean->len > 0 ? "/" : "", *name);
    }
    if (g_ascii_isalpha(clean->str[0]) && clean->str[1] == ':') /* a drive */
        return refuse_path(path, "leads out of its folder", error);
    return g_string_free(g_steal_pointer(&clean), false);
}

bool bundle_is_clutter(const char *name)
{
    static const char *const names[] = { ".git",      ".env",        "__MACOSX", ".DS_Store",
                                         "Thumbs.db", "__pycache__", NULL };
    return g_strv_contains(names, name) || g_str_has_prefix(name, "._");
}

static bool is_in_clutter(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++)
        if (bundle_is_clutter(*name))
            return true;
    return false;
}

bool bundle_check_room(const Bundle *bundle, size_t size, GError **error)
{
    if (bundle->files->len >= BUNDLE_MAX_FILES)
        return fail(error, APP_ERROR_TOO_LARGE, "There may be at most %d files.", BUNDLE_MAX_FILES);
    if (size > BUNDLE_MAX_BYTES - bundle->n_bytes)
        return fail(error, APP_ERROR_TOO_LARGE, "The files may come to at most %d MiB, unpacked.",
                    BUNDLE_MAX_MIB);
    return true;
}

/* Takes path and content. */
static void append(Bundle *bundle, char *path, GBytes *content, bool executable)
{
    BundleFile *file = g_new(BundleFile, 1);
    *file = (BundleFile){ path, content, executable };
    g_ptr_array_add(bundle->files, file);
    bundle->n_bytes += g_bytes_get_size(content);
}

static GBytes *mend_script(GBytes *script)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(script, &size);
    const char *end = memchr(bytes, '\n', size);
    if (!end || end[-1] != '\r' || !g_utf8_validate_len(bytes, size, NULL))
        return g_bytes_ref(script);

    g_autofree char *text = g_strndup(bytes, size);
    GString *mended = g_string_sized_new(size);
    text_append_file(mended, text);
    return g_string_free_to_bytes(mended);
}

bool bundle_add(Bundle *bundle, const char *path, GBytes *content, bool executable, GError **error)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autofree char *clean = bundle_clean_path(path, error);
    if (!clean)
        return false;
    if (!*clean)
        return fail(error, APP_ERROR_INVALID, "One of the files has no name.");
    if (is_in_clutter(clean))
        return true;
    if (!bundle_check_room(bundle, size, error))
        return false;

    bool is_script = size > 2 && bytes[0] == '#' && bytes[1] == '!';
    append(bundle, g_steal_pointer(&clean), is_script ? mend_script(content) : g_bytes_ref(content),
           executable || is_script);
    return true;
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(BundleFile *const *)a)->path, (*(BundleFile *const *)b)->path);
}

/* The index of the first file whose path is not before this one. */
static size_t seek(const Bundle *bundle, const char *path)
{
    size_t low = 0;
    for (size_t high = bundle->files->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(bundle_file(bundle, middle)->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_prefix_at(const Bundle *bundle, size_t index, const char *prefix)
{
    return index < bundle->files->len && g_str_has_prefix(bundle_file(bundle, index)->path, prefix);
}

bool bundle_finish(Bundle *bundle, GError **error)
{
    g_ptr_array_sort(bundle->files, by_path);
    for (size_t i = 0; i < bundle->files->len; i++) {
        const char *path = bundle_file(bundle, i)->path;
        g_autofree char *as_folder = g_strconcat(path, "/", NULL);
        if (seek(bundle, path) != i || has_prefix_at(bundle, seek(bundle, as_folder), as_folder))
            return refuse_path(path, "is there twice", error) != NULL;
    }
    return true;
}

const BundleFile *bundle_find(const Bundle *bundle, const char *path)
{
    size_t index = seek(bundle, path);
    bool found = index < bundle->files->len && g_str_equal(bundle_file(bundle, index)->path, path);
    return found ? bundle_file(bundle, index) : NULL;
}

void bundle_remove(Bundle *bundle, const char *path)
{
    const BundleFile *file = bundle_find(bundle, path);
    if (!file)
        return;
    bundle->n_bytes -= g_bytes_get_size(file->content);
    g_ptr_array_remove(bundle->files, (void *)file);
}

Bundle *bundle_folder(const Bundle *bundle, const char *folder)
{
    g_autofree char *prefix = g_strconcat(folder, *folder ? "/" : "", NULL);
    Bundle *part = bundle_new();
    for (size_t i = seek(bundle, prefix); has_prefix_at(bundle, i, prefix); i++) {
        const BundleFile *file = bundle_file(bundle, i);
        append(part, g_strdup(file->path + strlen(prefix)), g_bytes_ref(file->content),
               file->executable);
    }
    return part;
}

Bundle *bundle_unwrap(const Bundle *bundle)
{
    const char *first = bundle->files->len > 0 ? bundle_file(bundle, 0)->path : "";
    g_autofree char *top = g_strndup(first, strcspn(first, "/"));
    g_autoptr(Bundle) inner = bundle_folder(bundle, top);
    return inner->files->len == bundle->files->len ? g_steal_pointer(&inner)
                                                   : bundle_folder(bundle, "");
}

GBytes *bundle_pack(const Bundle *bundle)
{
    json_t *list = json_array();
    json_auto_t *label = json_pack("{s:o}", "files", list);
    for (size_t i = 0; i < bundle->files->len; i++) {
        const BundleFile *file = bundle_file(bundle, i);
        json_array_append_new(list, json_pack("{s:s, s:I, s:b}", "path", file->path, "size",
                                              (json_int_t)g_bytes_get_size(file->content),
                                              "executable", file->executable));
    }

    GString *packed = parcel_new(label);
    for (size_t i = 0; i < bundle->files->len; i++) {
        GBytes *content = bundle_file(bundle, i)->content;
        g_string_append_len(packed, g_bytes_get_data(content, NULL) ?: "",
                            (gssize)g_bytes_get_size(content));
    }
    return g_string_free_to_bytes(packed);
}

static void *refuse_packing(GError **error)
{
    return fail_null(error, APP_ERROR_INVALID, "The files do not match their list.");
}

Bundle *bundle_unpack(GBytes *packed, GError **error)
{
    size_t length = 0;
    const char *bytes = g_bytes_get_data(packed, &length);
    g_autoptr(GBytes) contents = NULL;
    bool has_list = length > 0 && memchr(bytes, '\n', MIN(length, (size_t)MAX_LIST_BYTES));
    json_auto_t *label = has_list ? parcel_open(packed, &contents, NULL) : NULL;
    if (!label)
        return refuse_packing(error);

    g_autoptr(Bundle) bundle = bundle_new();
    const json_t *list = json_object_get(label, "files");
    size_t offset = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        size_t size = (size_t)json_get_int(entry, "size");
        if (size > g_bytes_get_size(contents) - offset)
            return refuse_packing(error);
        g_autoptr(GBytes) content = g_bytes_new_from_bytes(contents, offset, size);
        if (!bundle_add(bundle, json_get_text(entry, "path") ?: "", content,
                        json_get_bool(entry, "executable"), error))
            return NULL;
        offset += size;
    }
    if (offset != g_bytes_get_size(contents))
        return refuse_packing(error);
    return bundle_finish(bundle, error) ? g_steal_pointer(&bundle) : NULL;
}

BundleDigest bundle_digest(GBytes *packed)
{
    unsigned char hash[SHA256_DIGEST_LENGTH];
    if (!SHA256(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), hash))
        g_error("OpenSSL offers no SHA-256: check the providers in its openssl.cnf");
    BundleDigest digest;
    for (size_t i = 0; i < sizeof hash; i++)
        g_snprintf(digest.text + 2 * i, 3, "%02x", hash[i]);
    return digest;
}
