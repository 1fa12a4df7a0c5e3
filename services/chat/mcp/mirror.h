/* mirror.h - The arguments that a tool's schema marks with x-mcp-header, to be sent as headers too.
 */
#pragma once

#include "common/json.h"

/* False if a mark breaks the specification's rules, which makes the tool unusable over HTTP. */
bool mirror_is_valid(const json_t *schema);

/* Adds "Mcp-Param-NAME: value" for each. The array must free its items. */
void mirror_add_headers(GPtrArray *headers, const json_t *schema, const json_t *arguments);
