#include "common/chat/undone.h"

#include <glib.h>

/* The first that fits counts. */
static const struct {
    const char *opening;
    const char *kind;
} kinds[] = {
    { UNDONE_REFUSED, "refused" }, { UNDONE_EXPIRED, "expired" }, { UNDONE_SKIPPED, "skipped" },
    { UNDONE_STOPPED, "stopped" }, { UNDONE_MIDWAY, "stopped" },  { NOT_RUN, "not_run" },
    { NOT_DONE, "not_run" },
};

const char *undone_kind(const char *result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(result, kinds[i].opening))
            return kinds[i].kind;
    return NULL;
}
