#include "common/skill/store.h"

#include "common/bundle/store.h"

enum { MAX_SKILLS = 500 }; /* of one person, one project, or the team */

#define SUMMARY_FIELDS                                                                             \
    ID_FIELD, { "owner_id", FIELD_ID, .nullable = true, .about = "Who last wrote it." },           \
        { "name", FIELD_TEXT, .about = "What follows the slash." },                                \
        { "description", FIELD_TEXT, .about = "What it does, and when to use it." },               \
        { "scope", FIELD_TEXT, .choices = "private project team shipped",                          \
          .about = "Who has it. Of two with one name, the narrower is used." },                    \
        { "project_id", FIELD_ID, .nullable = true, .about = "The project that has it." },         \
        { "extension_id", FIELD_ID, .nullable = true, .about = "The extension that brought it." }, \
        { "source", FIELD_TEXT, .about = "Where it came from, unless it was written here." },      \
        { "status", FIELD_TEXT, .choices = "draft active", .about = "A draft is not used." },      \
        { "on_demand", FIELD_BOOLEAN, .about = "Agents may choose it by themselves." },            \
        { "editable", FIELD_BOOLEAN, .about = "You may change it." },                              \
        { "updated_at", FIELD_TIME, .about = "When it was last changed." }, CREATED_FIELD

const Shape skill_summary_shape = {
    .name = "SkillSummary",
    .columns = "id name scope status description",
    .fields = FIELDS(SUMMARY_FIELDS),
};

static const Shape file_shape = {
    .columns = "path size",
    .fields = FIELDS({ "path", FIELD_TEXT, .about = "In the skill's folder." },
                     { "size", FIELD_INTEGER, .about = "In bytes." }),
};

const Shape skill_shape = {
    .name = "Skill",
    .fields = FIELDS(
        SUMMARY_FIELDS, { "text", FIELD_TEXT, .about = "Its SKILL.md." },
        { "files", FIELD_RECORD, .shape = &file_shape, .list = true, .about = "Its other files." }),
};

json_t *skill_get(Db *db, const char *person_id, const char *id, GError **error)
{
    static const char sql[] = SELECT_SKILLS(
        ", s.front_matter || s.body AS text, s.files") " WHERE me.id = $1 AND s.id = $2";
    return db_query_record(db, sql, DB_ARGS(person_id, id), "skill", error);
}

GBytes *skill_read_file(Db *db, const char *id, const char *path, GError **error)
{
    g_autofree char *clean = bundle_clean_path(path, error);
    if (!clean)
        return NULL;
    g_autoptr(PGresult) rows = db_query_one(
        db, "SELECT f.content FROM skills s, skill_files(s) f WHERE s.id = $1 AND f.path = $2",
        (DbArgs){ DB_VALUES(id, clean), .raw_results = true }, "file in that skill", error);
    return rows ? g_bytes_new(PQgetvalue(rows, 0, 0), (size_t)PQgetlength(rows, 0, 0)) : NULL;
}

bool skill_check_room(Db *db, const SkillPlace *place, const char *name, const char *id,
                      GError **error)
{
    db_defer(
        db,
        "SELECT pg_advisory_xact_lock(hashtext('skills'), hashtext(skill_holder($1, $2, $3)::text))",
        DB_ARGS(place->scope, place->owner_id, place->project_id), NULL);
    g_autoptr(PGresult) rows = db_query(
        db,
        "SELECT count(*) AS n, count(*) FILTER (WHERE name = $4 AND active_since IS NOT NULL"
        "  AND extension_id IS NOT DISTINCT FROM $5) AS n_named"
        " FROM skills WHERE scope = $1 AND id IS DISTINCT FROM $6"
        " AND skill_holder(scope, owner_id, project_id) = skill_holder($1, $2, $3)",
        DB_ARGS(place->scope, place->owner_id, place->project_id, name, place->extension_id, id),
        error);
    if (!rows)
        return false;

    int64_t n_named = place->is_draft ? 0 : row_int(rows, 0, "n_named");
    if (n_named > 0 && !place->replaces)
        return fail(error, APP_ERROR_CONFLICT,
                    "There is already a %s skill named `%s`. Replace it, or rename one of them.",
                    place->scope, name);
    return row_int(rows, 0, "n") - n_named < MAX_SKILLS ||
           fail(error, APP_ERROR_CONFLICT,
                "A person, a project and the team may each have %d skills. Delete some.",
                MAX_SKILLS);
}

static char *list_files(const Bundle *files)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < files->files->len; i++) {
        const BundleFile *file = bundle_file(files, i);
        json_array_append_new(list, json_pack("{s:s, s:I}", "path", file->path, "size",
                                              (json_int_t)g_bytes_get_size(file->content)));
    }
    return json_format(list);
}

bool skill_add(Db *db, const Skill *skill, const SkillPlace *place, Id *id, GError **error)
{
    BundleDigest digest = { "" };
    if (!skill_check_room(db, place, skill->name, NULL, error) ||
        (skill->files->files->len > 0 && !bundle_store(db, skill->files, &digest, error)))
        return false;

    g_autofree char *files = list_files(skill->files);
    g_autoptr(PGresult) rows = db_query(
        db,
        "INSERT INTO skills AS s (id, owner_id, scope, project_id, extension_id, name, description,"
        " on_demand, front_matter, body, digest, files, source, active_since)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, nullif($11, ''), $12, coalesce($13, ''),"
        "  CASE WHEN $2::uuid IS NULL THEN 'epoch' WHEN NOT $14 THEN now() END)"
        " ON CONFLICT (skill_holder(scope, owner_id, project_id), name, scope, extension_id)"
        "  WHERE active_since IS NOT NULL"
        " DO UPDATE SET (owner_id, description, on_demand, front_matter, body, digest, files, source)"
        "  = ($2, $7, $8, $9, $10, nullif($11, ''), $12, excluded.source),"
        "  updated_at = CASE WHEN (s.front_matter, s.body, s.digest) IS DISTINCT FROM"
        "   ($9, $10, excluded.digest) THEN now() ELSE s.updated_at END RETURNING id",
        DB_ARGS(id_new().text, place->owner_id, place->scope, place->project_id,
                place->extension_id, skill->name, skill->description, DB_BOOL(skill->on_demand),
                skill->front_matter, skill->body, digest.text, files, place->source,
                DB_BOOL(place->is_draft)),
        error);
    if (rows)
        *id = id_from(row_text(rows, 0, "id"));
    return rows != NULL;
}

json_t *skills_add_all(Db *db, const Bundle *bundle, const SkillPlace *place, GError **error)
{
    bool is_folder = place->source && !strpbrk(place->source, "./");
    g_autoptr(GPtrArray) skills = skills_find(bundle, is_folder ? place->source : NULL, error);
    if (!skills)
        return NULL;
    json_auto_t *ids = json_array();
    for (size_t i = 0; i < skills->len; i++) {
        Id id;
        if (!skill_add(db, skills->pdata[i], place, &id, error))
            return NULL;
        json_array_append_new(ids, json_string(id.text));
    }
    return json_incref(ids);
}
