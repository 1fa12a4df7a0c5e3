/* result.h - Turns what an MCP tool returned into what a model can read. */
#pragma once

#include "common/json.h"

typedef struct {
    char *name;
    const char *media_type;
    GBytes *content;
} ResultFile;

/* Appends the result's text to out, and returns its images and PDFs, as ResultFile. What no model
 * can read is named in the text. Any JSON is safe to give. */
GPtrArray *result_read(const json_t *result, GString *out);
