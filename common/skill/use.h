/* use.h - Which skills a chat has, and how a model is given one. */
#pragma once

#include "common/db/rows.h"

/* Where a command finds the files of the skills that its chat has loaded. */
#define SKILLS_FOLDER "/skills/"

/* The skills `s` of `users u` in `chats c`, if is_private says that their own may be among them. A
 * guest has only those that Covey ships. */
#define SQL_SKILLS_OF_CHAT(is_private, as_of)                                                      \
    " skills_in_force(CASE WHEN NOT c.shared AND " is_private " THEN u.id END,"                    \
    " CASE WHEN u.role <> 'guest' THEN c.project_id END, u.role <> 'guest', " as_of ") s "

/* False for the skills of a project that is no longer shared with the person. */
#define SQL_KEEPS_PROJECT                                                                          \
    " (s.project_id IS NULL"                                                                       \
    " OR EXISTS (SELECT FROM projects p WHERE p.id = s.project_id AND may(p, u.id, 'view'))) "

/* Appends the instructions of a row that has name, body and files. */
void skill_render(GString *out, const PGresult *rows);

/* If the message begins with the name of a skill, sets skill to a new value for its `skill` column.
 * Only a message that begins with a slash costs a query. */
bool skill_invoke(Db *db, const char *person_id, const char *chat_id, const char *text,
                  json_t **skill, GError **error);
