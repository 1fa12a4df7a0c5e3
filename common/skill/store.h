/* store.h - Writes the skills table, and gives a skill's record. Callers check the right to write.
 */
#pragma once

#include "common/api/shape.h"
#include "common/db/rows.h"
#include "common/id.h"
#include "common/skill/skill.h"

/* Where skills go, and where they came from. */
typedef struct {
    const char *owner_id;
    const char *scope;      /* "private", "project", "team" or "shipped" */
    const char *project_id; /* from here on, all may be NULL or 0 */
    const char *source;     /* for people to read */
    const char *extension_id;
    bool is_draft; /* not used until its person approves it */
    bool replaces; /* one of the same name there, which is otherwise APP_ERROR_CONFLICT */
} SkillPlace;

/* These belong in a transaction. The second adds what skills_find() finds, and gives their ids. */
bool skill_add(Db *db, const Skill *skill, const SkillPlace *place, Id *id, GError **error);
json_t *skills_add_all(Db *db, const Bundle *bundle, const SkillPlace *place, GError **error);

/* Fails if the place has no room for a skill of this name. id, which may be NULL, is its own. */
bool skill_check_room(Db *db, const SkillPlace *place, const char *name, const char *id,
                      GError **error);

/* The skills `s` that `users me` may see. */
#define SELECT_SKILLS(more_columns)                                                                \
    "SELECT s.id, s.owner_id, s.name, s.description, s.scope, s.project_id, s.extension_id,"       \
    " s.source, s.on_demand, s.created_at, s.updated_at, s.id AS _cursor,"                         \
    " CASE WHEN s.active_since IS NULL THEN 'draft' ELSE 'active' END AS status,"                  \
    " s.extension_id IS NULL AND me.role <> 'viewer' AND CASE s.scope WHEN 'private' THEN true"    \
    "  WHEN 'project' THEN may(p, me.id, 'participate') WHEN 'team' THEN me.role = 'admin'"        \
    "  ELSE false END AS editable" more_columns                                                    \
    " FROM skills s LEFT JOIN projects p ON p.id = s.project_id JOIN users me ON CASE s.scope"     \
    "  WHEN 'private' THEN s.owner_id = me.id WHEN 'project' THEN may(p, me.id, 'view')"           \
    "  ELSE true END"

/* What SELECT_SKILLS gives, and the same with the skill's text and files. */
extern const Shape skill_summary_shape;
extern const Shape skill_shape;

json_t *skill_get(Db *db, const char *person_id, const char *id, GError **error);

/* One of its other files, for a caller who may use the skill. */
GBytes *skill_read_file(Db *db, const char *id, const char *path, GError **error);
