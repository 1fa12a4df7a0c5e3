/* agent_name.h - The end of a query that finds `agents a` by name, for the person $1. */
#pragma once

/* Where several have a name, it means the caller's own agent, then one that they have chatted with,
 * then the team's, then the first that they were given. So no newcomer takes over their calls. */
#define USABLE_BY_CLAIM_TO_NAME                                                                    \
    " may(a, $1, 'participate') ORDER BY lower(a.name), a.owner_id = $1 DESC,"                     \
    " (SELECT true FROM chats WHERE agent_id = a.id AND owner_id = $1 LIMIT 1) NULLS LAST,"        \
    " a.team_access = 'participate' DESC,"                                                         \
    " (SELECT created_at FROM shares WHERE subject_id = a.id AND user_id = $1)"
