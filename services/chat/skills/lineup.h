/* lineup.h - What skills add to a turn. The SQL is of `chats c`, `agents a` and `users u`. */
#pragma once

#include "common/sandbox/sandbox.h"
#include "common/skill/use.h"

#define SQL_IS_TRUSTED_AGENT "(a.owner_id = u.id OR is_admin(a.owner_id))"

/* Another member's agent gets only those of a person's own skills that they have named here. */
#define SQL_MAY_LOAD(was_named) "(" SQL_IS_TRUSTED_AGENT " OR " was_named ")"

#define SQL_LISTED_SKILLS SQL_SKILLS_OF_CHAT(SQL_IS_TRUSTED_AGENT, "c.created_at")
#define SQL_LOADED_SKILL SQL_SKILLS_OF_CHAT(SQL_MAY_LOAD("loaded.was_named"), "'infinity'")

/* The list has only skills that are older than the chat, so that a new one changes no prompt. */
#define SELECT_SKILL_LIST                                                                            \
    "SELECT string_agg(E'\\n- ' || name || ': ' || left(description, 250), '' ORDER BY scope, name)" \
    " FROM (SELECT s.scope, s.name, s.description FROM" SQL_LISTED_SKILLS                            \
    " WHERE s.on_demand ORDER BY s.scope, s.name LIMIT 24) listed"

/* Of the skills that the chat has loaded, the latest first. The LIMIT has each looked up by name.
 */
#define SELECT_SKILL_MOUNTS                                                                        \
    "SELECT json_agg(json_build_object('digest', digest, 'path', '" SKILLS_FOLDER "' || name)"     \
    " ORDER BY version DESC) FROM (SELECT coalesce(skill->>'name', details->>'skill') AS name,"    \
    "  max(version) AS version, bool_or(skill IS NOT NULL) AS was_named FROM messages"             \
    "  WHERE chat_id = c.id AND (skill IS NOT NULL OR tool = 'use_skill') GROUP BY 1) loaded,"     \
    " LATERAL (SELECT s.digest FROM" SQL_LOADED_SKILL " WHERE s.name = loaded.name LIMIT 1) found" \
    " WHERE digest IS NOT NULL"

/* Appends the column `skills` to a system prompt. */
void skills_append_list(GString *prompt, const char *list);

/* Fills mounts, which borrow from the value of the column `skill_mounts`. Returns how many. */
size_t skills_list_mounts(const json_t *column, SandboxMount mounts[SANDBOX_MAX_MOUNTS]);
