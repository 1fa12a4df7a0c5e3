/* skill.h - Reads skills: folders with a SKILL.md, as agentskills.io specifies them.
 *
 * What published skills get wrong is put right where the meaning is plain. Anything else is
 * APP_ERROR_INVALID, or APP_ERROR_TOO_LARGE past a limit.
 */
#pragma once

#include "common/bundle/bundle.h"

enum { SKILL_MAX_NAME = 64, SKILL_MAX_KIB = 256, SKILL_MAX_BYTES = SKILL_MAX_KIB * 1024 };

typedef struct {
    char *name;
    char *description;  /* on one line */
    bool on_demand;     /* a model may choose it; otherwise only a person can */
    char *front_matter; /* with its lines of dashes, so that it and body make up the file */
    char *body;
    Bundle *files; /* the others in its folder */
} Skill;

void skill_free(Skill *skill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Skill, skill_free)

/* From a SKILL.md alone. fallback_name, which may be NULL, is for one that gives none. */
Skill *skill_parse(const char *bytes, size_t length, const char *fallback_name, GError **error);

/* A Skill for each folder that has a SKILL.md and is not inside another such; there may be none.
 * fallback_name stands for the name of the top folder. */
GPtrArray *skills_find(const Bundle *bundle, const char *fallback_name, GError **error);

/* The name that text begins with, after a slash, or NULL. Caller frees. */
char *skill_name_in_command(const char *text);
