/* plain_schema.h - A JSON Schema in the part of the language that Gemini knows.
 *
 * What is lost only guides the model: arguments are still checked against the whole schema.
 */
#pragma once

#include "common/json.h"

/* Returns a new reference. */
json_t *plain_schema(const json_t *schema);
