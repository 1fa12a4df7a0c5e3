/* address.h - The addresses of repositories, and of what a credential is for. Callers free. */
#pragma once

#include "common/error.h"

/* An address as a person typed it, as scheme://host[:port][/path]: with no slash at its end, and
 * nothing in its path that a server could take to lead out of it. Otherwise APP_ERROR_INVALID. */
char *git_address_clean(const char *text, GError **error);

/* The rest take clean addresses. A final ".git" makes no difference. */
bool git_address_is_same(const char *a, const char *b);

/* Whether a credential for scope may be sent to the repository: if it is scope, or lies below. */
bool git_address_covers(const char *scope, const char *repository);
