/* query.h - Reads the parts of a request that are neither JSON nor split up by nginx. */
#pragma once

#include "common/json.h"

/* A query string as a new object. A value that schema says is an integer or boolean, and reads as
 * one, becomes one; the rest stay text for validate() to judge. NULL if the escapes are broken. */
json_t *query_parse(const char *query, const json_t *schema, GError **error);

/* The named cookie's value in a Cookie header, or NULL. Caller frees. */
char *cookie_find(const char *header, const char *name);
