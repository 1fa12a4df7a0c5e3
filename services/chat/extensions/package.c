#include "services/chat/extensions/package.h"

#include "common/bundle/source.h"
#include "common/bundle/store.h"
#include "common/skill/store.h"
#include "common/text.h"
#include "services/chat/extensions/manifest.h"

enum { MAX_PANEL_BYTES = 2 * 1024 * 1024 };

static const BundleFile *find_file(const Bundle *bundle, const char *path)
{
    g_autofree char *clean = bundle_clean_path(path, NULL);
    return clean ? bundle_find(bundle, clean) : NULL;
}

static bool check_panels(const Bundle *bundle, const json_t *manifest, GError **error)
{
    const json_t *panels = json_object_get(manifest, "panels");
    for (size_t i = 0; i < json_array_size(panels); i++) {
        const char *path = json_get_text(json_array_get(panels, i), "file");
        const BundleFile *file = find_file(bundle, path);
        if (!file)
            return fail(error, APP_ERROR_INVALID, "The panel %s is not in the package.", path);
        if (g_bytes_get_size(file->content) > MAX_PANEL_BYTES)
            return fail(error, APP_ERROR_TOO_LARGE, "The panel %s is over 2 MiB.", path);
    }
    return true;
}

static bool check_skills(const Bundle *bundle, GError **error)
{
    g_autoptr(Bundle) folder = bundle_folder(bundle, "skills");
    g_autoptr(GPtrArray) skills = skills_find(folder, NULL, error);
    return skills != NULL;
}

static json_t *read_manifest(const Bundle *bundle, GError **error)
{
    const BundleFile *file = bundle_find(bundle, MANIFEST_FILE);
    if (!file)
        return fail_null(error, APP_ERROR_INVALID,
                         "The package has no " MANIFEST_FILE " at its top.");
    json_auto_t *manifest = manifest_parse(g_bytes_get_data(file->content, NULL) ?: "",
                                           g_bytes_get_size(file->content), error);
    return manifest && check_panels(bundle, manifest, error) && check_skills(bundle, error)
               ? g_steal_pointer(&manifest)
               : NULL;
}

json_t *package_take(const Request *request, BundleDigest *digest, GError **error)
{
    g_autoptr(Bundle) whole = bundle_from_upload(&request->user, request->upload, error);
    if (!whole)
        return NULL;
    g_autoptr(Bundle) bundle = bundle_unwrap(whole);
    json_auto_t *manifest = read_manifest(bundle, error);
    return manifest && bundle_store(request->db, bundle, digest, error) ? g_steal_pointer(&manifest)
                                                                        : NULL;
}

json_t *package_manifest(Db *db, const char *digest, GError **error)
{
    g_autoptr(Bundle) bundle = bundle_load(db, digest, error);
    if (error_is(*error, APP_ERROR_NOT_FOUND)) {
        g_clear_error(error);
        return fail_null(error, APP_ERROR_INVALID, "No package has that digest. Review it again.");
    }
    return bundle ? read_manifest(bundle, error) : NULL;
}

char *package_text(Db *db, const char *digest, const char *path, GError **error)
{
    g_autoptr(Bundle) bundle = bundle_load(db, digest, error);
    if (!bundle)
        return NULL;
    const BundleFile *file = find_file(bundle, path);
    if (!file)
        return fail_null(error, APP_ERROR_NOT_FOUND, "The package has no %s.", path);
    return text_from_bytes(g_bytes_get_data(file->content, NULL) ?: "",
                           g_bytes_get_size(file->content));
}

bool package_place_skills(Db *db, const json_t *server, GError **error)
{
    const char *id = json_get_text(server, "id");
    db_defer(db, "DELETE FROM skills WHERE extension_id = $1", DB_ARGS(id), NULL);
    if (!json_get_bool(server, "enabled"))
        return true;
    g_autoptr(Bundle) bundle = bundle_load(db, json_get_text(server, "bundle"), error);
    if (!bundle)
        return false;

    g_autoptr(Bundle) folder = bundle_folder(bundle, "skills");
    g_autofree char *source = g_strconcat("The extension ", json_get_text(server, "name"), NULL);
    const SkillPlace place = {
        .owner_id = json_get_text(server, "owner_id"),
        .scope = json_get_text(server, "scope"),
        .source = source,
        .extension_id = id,
    };
    json_auto_t *ids = skills_add_all(db, folder, &place, error);
    return ids != NULL;
}
