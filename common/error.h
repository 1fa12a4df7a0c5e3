/* error.h - The kinds of failure, and how to report one.
 *
 * A message says what happened and what to do next. Callers of the API read it, except for
 * APP_ERROR_INTERNAL and foreign domains, which only reach the log. It never holds a secret.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define APP_ERROR (app_error_quark())
GQuark app_error_quark(void);

typedef enum {
    APP_ERROR_INTERNAL,        /* our bug */
    APP_ERROR_MALFORMED,       /* the input cannot be parsed */
    APP_ERROR_INVALID,         /* it parses, and breaks a rule */
    APP_ERROR_TOO_LARGE,       /* it passes a limit on size */
    APP_ERROR_TOO_MANY,        /* it passes a limit on number */
    APP_ERROR_UNAUTHENTICATED, /* the caller is unknown */
    APP_ERROR_CODE_REQUIRED,   /* the password is right, and a second factor is due */
    APP_ERROR_FORBIDDEN,       /* the caller is known, and may not */
    APP_ERROR_NOT_FOUND,       /* missing, or someone else's */
    APP_ERROR_NO_METHOD,       /* the path exists, under other methods */
    APP_ERROR_CONFLICT,        /* the record's state rules it out */
    APP_ERROR_OVER_BUDGET,     /* a cap on spending rules it out */
    APP_ERROR_UPSTREAM,        /* an outside service failed */
    APP_ERROR_UNAVAILABLE,     /* a part of Covey is down; trying again may work */
    APP_ERROR_CANCELLED,       /* the work was called off */
    APP_ERROR_MISSION_SPENT,   /* the cap of the mission that it is for rules it out */
    APP_ERROR_UNPRICED,        /* a cap applies, and the model has no known price */
} AppError;

/* The failures that clients must tell from others of their status have a problem type. */
#define PROBLEM_CODE_REQUIRED "/problems/code-required"
#define PROBLEM_UNPRICED "/problems/unpriced"

/* Sets an APP_ERROR and returns false. */
bool fail(GError **error, AppError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, for functions that return a pointer. */
#define fail_null(...) (fail(__VA_ARGS__), NULL)

static inline bool error_is(const GError *error, AppError code)
{
    return g_error_matches(error, APP_ERROR, (int)code);
}

/* Whether the fault is Covey's own, so that the same call may work later. */
static inline bool error_may_pass(const GError *error)
{
    return error_is(error, APP_ERROR_UNAVAILABLE) || error_is(error, APP_ERROR_INTERNAL);
}

/* Which of BUDGET_REFUSALS error is; NULL for any other error, and for none. */
#define BUDGET_REFUSALS "cap mission_cap unpriced"
const char *error_budget_refusal(const GError *error);

/* The HTTP status that stands for error, and the text that its caller may read. */
int error_status(const GError *error);
const char *error_detail(const GError *error);
