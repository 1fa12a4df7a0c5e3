/* files_hits.h - Reads what `rg --null --line-number` prints. Pure. */
#pragma once

#include "common/json.h"

/* A new array of {path, line, text}, by path and then line. Whatever else is printed, and a last
 * line that was cut short, are left out. */
json_t *hits_parse(const char *bytes, size_t length);
