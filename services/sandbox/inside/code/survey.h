/* survey.h - Finds which of the files that matter to a language server have changed.
 *
 * It looks at ignored files too, since generated code is often among them. It does not rely on
 * notifications, which come late and of which the kernel allows a user only so many.
 */
#pragma once

#include "common/sandbox/languages.h"

#include <glib.h>

typedef struct {
    GHashTable *stamps; /* by path */
} Survey;

/* Whatever is read after this is at least as new as the survey. */
Survey *survey_take(const Language *language);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* Whether any file has such a name. */
bool survey_has(const Survey *survey, const char *pattern);

/* The paths, borrowed from after, of the files that differ; NULL if any has come or gone. */
GPtrArray *survey_compare(const Survey *before, const Survey *after);
