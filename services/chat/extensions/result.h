/* result.h - Reading what an extension's tool or hook returned. */
#pragma once

#include "common/json.h"

/* Its text parts, with a line break between each two. Caller frees. */
char *result_joined_text(const json_t *result);
