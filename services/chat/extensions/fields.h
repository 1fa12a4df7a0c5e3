/* fields.h - The values of an extension's connection fields. They are kept as its MCP server's
 * variables: secret ones in "credentials", and the rest in "settings". */
#pragma once

#include "common/json.h"

/* Keeps the server's values that the manifest still has a field for, changed by the given ones
 * (may be NULL), where "" removes a value. Fails for a name that is no field's, and for a required
 * field that is left without a value. */
bool fields_apply(json_t *server, const json_t *manifest, const json_t *given, GError **error);

/* A new object of the values that are set, in which a secret's is null. */
json_t *fields_shown(const json_t *server);
