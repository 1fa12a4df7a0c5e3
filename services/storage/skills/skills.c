/* skills.c - Writing, reading and approving skills. */
#include "common/api/page.h"
#include "common/skill/use.h"
#include "services/storage/operations.h"
#include "services/storage/skills/place.h"

static const Shape skill_input = {
    .fields = FIELDS({ "text", FIELD_TEXT, .max = SKILL_MAX_BYTES,
                       .about = "Its SKILL.md: a name and a description as YAML front matter, and "
                                "then the instructions." },
                     { SKILL_SCOPE_FIELD }, { SKILL_PROJECT_FIELD }),
};

static const Shape offer_query = {
    .fields = FIELDS({ "chat_id", FIELD_ID, .optional = true, .about = "The chat." },
                     { "project_id", FIELD_ID, .optional = true,
                       .about = "Or the project of a chat that is yet to be made." }),
};

static const Shape offer_shape = {
    .name = "OfferedSkill",
    .columns = "name scope description",
    .fields = FIELDS(ID_FIELD, { "name", FIELD_TEXT, .about = "What follows the slash." },
                     { "scope", FIELD_TEXT, .about = "Who has it." },
                     { "description", FIELD_TEXT, .about = "What it does." }),
};

static const Shape file_query = {
    .fields = FIELDS({ "path", FIELD_LINE, .max = 1000, .about = "One of the skill's `files`." }),
};

static json_t *get_skill(Request *request, GError **error)
{
    return skill_get(request->db, request->user.text, request->id.text, error);
}

static json_t *create_skill(Request *request, GError **error)
{
    SkillPlace place;
    if (!skill_place_read(request, &place, error))
        return NULL;
    const char *text = request_text(request, "text");
    g_autoptr(Skill) skill = skill_parse(text, strlen(text), NULL, error);
    Id id;
    if (!skill || !skill_add(request->db, skill, &place, &id, error))
        return NULL;
    return skill_get(request->db, request->user.text, id.text, error);
}

static json_t *list_skills(Request *request, GError **error)
{
    static const char sql[] = SELECT_SKILLS("") " WHERE me.id = $3 AND s.id > " SQL_AFTER_CURSOR
                                                " ORDER BY s.id LIMIT $2";
    return page_fetch(request, sql, DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

#define OFFERED_SKILLS SQL_SKILLS_OF_CHAT("true", "'infinity'")

static json_t *list_offered(Request *request, GError **error)
{
    const char *person = request->user.text;
    const char *chat_id = request_text(request, "chat_id");
    g_autoptr(PGresult) chat = chat_id ? db_query_one(request->db,
                                                      "SELECT project_id, shared FROM chats c"
                                                      " WHERE id = $2 AND may(c, $1, 'view')",
                                                      DB_ARGS(person, chat_id), "chat", error)
                                       : NULL;
    if (chat_id && !chat)
        return NULL;

    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT s.id, s.name, s.scope, s.description"
        " FROM users u, (SELECT $2::uuid AS project_id, $3::boolean AS shared) c," OFFERED_SKILLS
        "WHERE u.id = $1 AND" SQL_KEEPS_PROJECT "ORDER BY s.name",
        DB_ARGS(person,
                chat ? row_text(chat, 0, "project_id") : request_text(request, "project_id"),
                DB_BOOL(chat && row_bool(chat, 0, "shared"))),
        error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

static json_t *read_file(Request *request, GError **error)
{
    json_auto_t *skill = get_skill(request, error);
    g_autoptr(GBytes) content =
        skill ? skill_read_file(request->db, request->id.text, request_text(request, "path"), error)
              : NULL;
    if (!content)
        return NULL;
    request_add_header(request, "Content-Disposition", "attachment");
    request_answer(request, 200, "application/octet-stream", g_bytes_get_data(content, NULL) ?: "",
                   g_bytes_get_size(content));
    return json_null();
}

/* Returns the record, locked, if the caller may change it. */
static json_t *get_to_change(Request *request, GError **error)
{
    db_defer(request->db, "SELECT FROM skills WHERE id = $1 FOR UPDATE", DB_ARGS(request->id.text),
             NULL);
    json_auto_t *skill = get_skill(request, error);
    if (!skill || json_get_bool(skill, "editable"))
        return json_incref(skill);

    const char *reason = "You may only view its project.";
    if (json_get_text(skill, "extension_id"))
        reason = "It comes and goes with its extension.";
    else if (json_has_text(skill, "scope", "shipped"))
        reason = "It comes with Covey.";
    else if (json_has_text(skill, "scope", "team"))
        reason = "Only admins may write the team's skills.";
    return fail_null(error, APP_ERROR_FORBIDDEN,
                     "%s A private skill of the same name would take its place for you.", reason);
}

static SkillPlace place_of(const json_t *skill)
{
    return (SkillPlace){
        .owner_id = json_get_text(skill, "owner_id"),
        .scope = json_get_text(skill, "scope"),
        .project_id = json_get_text(skill, "project_id"),
    };
}

static json_t *update_skill(Request *request, GError **error)
{
    json_auto_t *old = get_to_change(request, error);
    if (!old)
        return NULL;
    SkillPlace place = place_of(old);
    place.owner_id = request->user.text; /* whose words they now are */
    bool moves = request_text(request, "scope") || request_text(request, "project_id");
    if (moves && !skill_place_read(request, &place, error))
        return NULL;
    place.is_draft = json_has_text(old, "status", "draft");
    if (place.is_draft && !g_str_equal(place.scope, "private"))
        return fail_null(error, APP_ERROR_CONFLICT, "Approve the draft before you share it.");

    const char *text = request_text(request, "text") ?: json_get_text(old, "text");
    g_autoptr(Skill) skill = skill_parse(text, strlen(text), json_get_text(old, "name"), error);
    if (!skill || !skill_check_room(request->db, &place, skill->name, request->id.text, error))
        return NULL;

    /* A skill that moves is new to the chats there, so it stays out of their prompts. */
    db_defer(request->db,
             "UPDATE skills SET (owner_id, scope, project_id, name, description, on_demand,"
             " front_matter, body, updated_at) = ($2, $3, $4, $5, $6, $7, $8, $9, now()),"
             " active_since = CASE WHEN (scope, project_id) IS DISTINCT FROM ($3, $4) THEN now()"
             "  ELSE active_since END WHERE id = $1",
             DB_ARGS(request->id.text, place.owner_id, place.scope, place.project_id, skill->name,
                     skill->description, DB_BOOL(skill->on_demand), skill->front_matter,
                     skill->body),
             NULL);
    return get_skill(request, error);
}

static json_t *approve_skill(Request *request, GError **error)
{
    json_auto_t *skill = get_to_change(request, error);
    const SkillPlace place = place_of(skill);
    if (!skill || !skill_check_room(request->db, &place, json_get_text(skill, "name"),
                                    request->id.text, error))
        return NULL;
    db_defer(request->db,
             "UPDATE skills SET active_since = coalesce(active_since, now()) WHERE id = $1",
             DB_ARGS(request->id.text), NULL);
    return get_skill(request, error);
}

static json_t *delete_skill(Request *request, GError **error)
{
    json_auto_t *skill = get_to_change(request, error);
    if (!skill)
        return NULL;
    db_defer(request->db, "DELETE FROM skills WHERE id = $1", DB_ARGS(request->id.text), NULL);
    return json_null();
}

const Operation skill_operations[] = {
    { "POST", "/api/skills", "skills create", ACCESS_MEMBER, create_skill,
      "Write a skill: instructions that agents load when they need them", .body = &skill_input,
      .output = &skill_shape, .status = 201, .transaction = true },
    { "GET", "/api/skills", "skills list", ACCESS_VIEWER, list_skills,
      "List your skills, your projects', the team's and Covey's own", .query = &page_query,
      .output = &skill_summary_shape, .list = true },
    { "GET", "/api/skills/offered", "skills offered", ACCESS_VIEWER, list_offered,
      "List the skills that you can call by /name in a chat", .query = &offer_query,
      .output = &offer_shape, .list = true },
    { "GET", "/api/skills/{id}", "skills get", ACCESS_VIEWER, get_skill, "Show a skill",
      .output = &skill_shape },
    { "GET", "/api/skills/{id}/file", "skills file", ACCESS_VIEWER, read_file,
      "Download one of a skill's files", .query = &file_query,
      .media_type = "application/octet-stream" },
    { "PATCH", "/api/skills/{id}", "skills update", ACCESS_MEMBER, update_skill,
      "Rewrite a skill, or change who has it", .body = &skill_input, .output = &skill_shape,
      .transaction = true },
    { "POST", "/api/skills/{id}/approve", "skills approve", ACCESS_MEMBER, approve_skill,
      "Put a draft to use", .output = &skill_shape, .transaction = true },
    { "DELETE", "/api/skills/{id}", "skills delete", ACCESS_MEMBER, delete_skill,
      "Delete a skill and its files", .transaction = true },
    { 0 },
};
