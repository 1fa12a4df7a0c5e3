/* import.c - Skills from a folder, an archive or a git commit: all of them, or none. */
#include "common/api/page.h"
#include "common/audit.h"
#include "common/bundle/source.h"
#include "common/slots.h"
#include "common/text.h"
#include "services/storage/operations.h"
#include "services/storage/skills/place.h"

/* An import holds a request's thread while the sandbox works, and its files in memory. */
enum { MAX_AT_ONCE = 4 };

#define IMPORT_FIELDS                                                                              \
    { "path", FIELD_TEXT, .optional = true, .max = 1000,                                           \
      .about = "Take only the skills in this folder of it." },                                     \
        { SKILL_SCOPE_FIELD }, { SKILL_PROJECT_FIELD },                                            \
    {                                                                                              \
        "replace", FIELD_BOOLEAN, .fallback = "false",                                             \
                                  .about = "Replace skills that have the same name and scope."     \
    }

static const Shape upload_query = {
    .fields = FIELDS({ "name", FIELD_LINE, .max = 255, .about = "The name of the file or folder." },
                     IMPORT_FIELDS),
};

static const Shape git_input = {
    .fields = FIELDS(
        { "url", FIELD_LINE, .max = 1000, .about = "A repository's http or https address." },
        { "commit", FIELD_LINE, .max = 100, .about = "A commit's whole hash." }, IMPORT_FIELDS),
};

typedef Bundle *(*Fetch)(Request *request, GError **error);

typedef struct {
    Request *request;
    SkillPlace place;
    const Bundle *bundle;
    json_t *added;
} Import;

static Slots importing = { .most = MAX_AT_ONCE };

static bool is_skill_file(const char *name, GBytes *upload)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(upload, &size);
    g_autofree char *start = g_strndup(bytes ?: "", MIN(size, strlen(BYTE_ORDER_MARK "---")));
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return !g_str_has_prefix(start, "{") &&
           (g_str_has_suffix(lower, ".md") || strstr(start, "---"));
}

/* The path may or may not begin with the folder that an archive has put everything in. */
static Bundle *take_folder(const Bundle *whole, const char *path, GError **error)
{
    g_autofree char *folder = bundle_clean_path(path + strspn(path, "/"), error);
    if (!folder)
        return NULL;
    g_autoptr(Bundle) part = bundle_folder(whole, folder);
    g_autoptr(Bundle) inner = bundle_unwrap(whole);
    return part->files->len > 0 ? g_steal_pointer(&part) : bundle_folder(inner, folder);
}

static Bundle *open_upload(Request *request, GError **error)
{
    if (is_skill_file(request_text(request, "name"), request->upload)) {
        g_autoptr(Bundle) alone = bundle_new();
        return bundle_add(alone, "SKILL.md", request->upload, false, error)
                   ? g_steal_pointer(&alone)
                   : NULL;
    }
    g_autoptr(Bundle) whole = bundle_from_upload(&request->user, request->upload, error);
    return whole ? take_folder(whole, request_text(request, "path") ?: "", error) : NULL;
}

static Bundle *fetch_commit(Request *request, GError **error)
{
    const GitSource source = { request_text(request, "url"), request_text(request, "commit"),
                               request_text(request, "path"), "SKILL.md" };
    return bundle_from_git(&request->user, &source, error);
}

static bool add_skills(Db *db, void *data, GError **error)
{
    Import *import = data;
    json_auto_t *ids = skills_add_all(db, import->bundle, &import->place, error);
    if (!ids)
        return false;
    if (json_array_size(ids) == 0)
        return fail(error, APP_ERROR_INVALID, "There is no SKILL.md in %s.",
                    request_text(import->request, "path") ? "that path" : "it");

    static const char sql[] = SELECT_SKILLS(
        "") " WHERE me.id = $1 AND s.id IN (SELECT json_array_elements_text($2)::uuid) ORDER BY s.name";
    g_autofree char *list = json_format(ids);
    g_autoptr(PGresult) rows = db_query(db, sql, DB_ARGS(import->place.owner_id, list), error);
    if (!rows)
        return false;
    json_decref(import->added);
    import->added = page_whole(rows_json(rows, PQntuples(rows)));
    return audit_success(import->request, import->added, error);
}

static json_t *import_skills(Request *request, Fetch fetch, const char *source, GError **error)
{
    Import import = { .request = request };
    if (!skill_place_read(request, &import.place, error))
        return NULL;
    import.place.source = source;
    import.place.replaces = json_get_bool(request->input, "replace");

    g_autoptr(Slot) slot = slot_take(&importing);
    if (!slot)
        return fail_null(error, APP_ERROR_TOO_MANY, "Other imports are under way. Try again soon.");

    g_autoptr(Bundle) bundle = fetch(request, error);
    import.bundle = bundle;
    bool imported = bundle && db_transact(request->db, add_skills, &import, error);
    json_auto_t *added = import.added;
    return imported ? json_incref(added) : NULL;
}

static json_t *import_upload(Request *request, GError **error)
{
    return import_skills(request, open_upload, request_text(request, "name"), error);
}

static json_t *import_commit(Request *request, GError **error)
{
    const char *path = request_text(request, "path");
    g_autofree char *source =
        g_strdup_printf("%s at %s%s%s", request_text(request, "url"),
                        request_text(request, "commit"), path ? ", " : "", path ?: "");
    return import_skills(request, fetch_commit, source, error);
}

const Operation skill_import_operations[] = {
    { "POST", "/api/skills/import", "skills import", ACCESS_MEMBER, import_upload,
      "Import the skills in a folder, a zip or tar archive, or one SKILL.md", .upload = true,
      .query = &upload_query, .output = &skill_summary_shape, .list = true, .status = 201 },
    { "POST", "/api/skills/import-git", "skills import-git", ACCESS_MEMBER, import_commit,
      "Import the skills in a git repository, at one commit", .body = &git_input,
      .output = &skill_summary_shape, .list = true, .status = 201 },
    { 0 },
};
