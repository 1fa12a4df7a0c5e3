#include "common/db/url.h"

#include <libpq-fe.h>

/* libpq ends a password at its first @ or /, and takes the rest for a host, port or database. */
static bool has_split_password(const char *url)
{
    if (!g_str_has_prefix(url, "postgresql://") && !g_str_has_prefix(url, "postgres://"))
        return false;
    const char *authority = strstr(url, "://") + strlen("://");
    const char *end = authority + strcspn(authority, "@/");
    const char *rest = *end == '@' ? end + 1 : authority;
    return rest[strcspn(rest, "@?")] == '@';
}

bool db_url_check(const char *url, GError **error)
{
    if (has_split_password(url))
        return fail(error, APP_ERROR_INVALID,
                    "In DATABASE_URL's names and password, write @ as %%40 and / as %%2F.");

    PQconninfoOption *parsed = PQconninfoParse(url, NULL);
    if (!parsed)
        return fail(error, APP_ERROR_INVALID,
                    "DATABASE_URL must look like postgresql://user:password@host/database.");
    PQconninfoFree(parsed);
    return true;
}
