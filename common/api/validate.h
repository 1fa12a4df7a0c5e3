/* validate.h - Checks a value against a subset of JSON Schema.
 *
 * The subset is type, enum, format (uuid, email, line), minLength, maxLength, minimum, maximum,
 * items, minItems, maxItems, properties, required, default and additionalProperties.
 */
#pragma once

#include "common/json.h"

/* Also adds missing defaults to value, and puts its ids in lower case. A failure is
 * APP_ERROR_INVALID, and names the field without quoting its value. Any number of threads may share
 * a schema. */
bool validate(const json_t *schema, json_t *value, GError **error);
