/* yaml.h - Reads YAML that a person wrote into JSON values, on libyaml.
 *
 * Plain scalars are typed as in YAML 1.2, so `no` and `on` are text. Aliases are refused, which
 * keeps the result no larger than its source, and so is a second document.
 */
#pragma once

#include "common/json.h"

#include <string.h>

enum { YAML_MAX_DEPTH = 16, YAML_MAX_KIB = 4096 };

/* Reads a file of YAML or JSON, in UTF-8 or, after a byte order mark, UTF-16. An empty one gives
 * null. A key may not be given twice. Returns a new reference, or NULL with APP_ERROR_INVALID. */
json_t *yaml_parse_bytes(const char *bytes, size_t length, GError **error);

static inline json_t *yaml_parse(const char *text, GError **error)
{
    return yaml_parse_bytes(text, strlen(text), error);
}

typedef struct {
    const char *subject; /* of error messages */
    size_t lines_before; /* in the file that it is part of */
    bool loose;          /* every scalar is text, and keys may be anything, or repeated */
} YamlSource;

/* The same for YAML inside another file. What is not YAML at all gives APP_ERROR_MALFORMED. */
json_t *yaml_parse_part(const char *bytes, size_t length, const YamlSource *source, GError **error);
