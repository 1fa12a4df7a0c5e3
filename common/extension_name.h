/* extension_name.h - What an extension, or one of its panels, may be called. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EXTENSION_NAME_RULE "at most 24 lower-case letters, digits and hyphens, as in my-tools"

static inline bool extension_name_is_valid(const char *name)
{
    return g_regex_match_simple("^(?=.{1,24}\\z)[a-z][a-z0-9]*(-[a-z0-9]+)*\\z", name, 0, 0);
}
