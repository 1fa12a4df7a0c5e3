#include "cli/status.h"

Status status_of(const GError *error)
{
    if (!error)
        return STATUS_OK;
    if (error->domain == WORKSPACE_ERROR)
        return STATUS_NO_WORKSPACE;
    if (error_is(error, APP_ERROR_INVALID) || error_is(error, APP_ERROR_MALFORMED))
        return STATUS_USAGE;
    if (error_is(error, APP_ERROR_UNAVAILABLE))
        return STATUS_UNREACHABLE;
    if (error_is(error, APP_ERROR_CANCELLED))
        return STATUS_INTERRUPTED;
    return STATUS_FAILED;
}
