#include "common/error.h"

GQuark app_error_quark(void)
{
    return g_quark_from_static_string("covey-error");
}

bool fail(GError **error, AppError code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(APP_ERROR, (int)code, format, args));
    va_end(args);
    return false;
}

const char *error_budget_refusal(const GError *error)
{
    if (error_is(error, APP_ERROR_OVER_BUDGET))
        return "cap";
    if (error_is(error, APP_ERROR_MISSION_SPENT))
        return "mission_cap";
    return error_is(error, APP_ERROR_UNPRICED) ? "unpriced" : NULL;
}

int error_status(const GError *error)
{
    static const int statuses[] = {
        [APP_ERROR_INTERNAL] = 500,        [APP_ERROR_MALFORMED] = 400,
        [APP_ERROR_INVALID] = 422,         [APP_ERROR_TOO_LARGE] = 413,
        [APP_ERROR_TOO_MANY] = 429,        [APP_ERROR_FORBIDDEN] = 403,
        [APP_ERROR_UNAUTHENTICATED] = 401, [APP_ERROR_NOT_FOUND] = 404,
        [APP_ERROR_NO_METHOD] = 405,       [APP_ERROR_CONFLICT] = 409,
        [APP_ERROR_UPSTREAM] = 502,        [APP_ERROR_UNAVAILABLE] = 503,
        [APP_ERROR_CANCELLED] = 409,       [APP_ERROR_CODE_REQUIRED] = 401,
        [APP_ERROR_OVER_BUDGET] = 402,     [APP_ERROR_MISSION_SPENT] = 402,
        [APP_ERROR_UNPRICED] = 402,
    };
    return error->domain == APP_ERROR ? statuses[error->code] : 500;
}

const char *error_detail(const GError *error)
{
    if (error_status(error) == 500)
        return "Covey hit an internal error. The server's log has the cause.";
    return error->message;
}
