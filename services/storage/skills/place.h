/* place.h - Where a request wants a skill to be, and whether its caller may write there. */
#pragma once

#include "common/api/request.h"
#include "common/skill/store.h"

#define SKILL_SCOPE_FIELD                                                                          \
    "scope", FIELD_TEXT,                                                                           \
        .choices = "private project team", .optional = true,                                       \
        .about = "Who has it: you, unless it has a project. Only admins write the team's."
#define SKILL_PROJECT_FIELD                                                                        \
    "project_id", FIELD_ID, .optional = true, .about = "The project whose chats are to have it."

/* From those two fields. The place borrows from the request. */
bool skill_place_read(Request *request, SkillPlace *place, GError **error);
