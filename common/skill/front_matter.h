/* front_matter.h - The YAML between two lines of dashes, with which a Markdown file begins. */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* text has LF between lines. Returns a new object of the fields, in which every scalar is
 * text, and points body past the closing line. Fails with APP_ERROR_INVALID. */
json_t *front_matter_read(const char *text, const char **body, GError **error);
