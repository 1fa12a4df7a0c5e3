/* inquiry.h - Questions about a folder's code, for tools and operations alike. Any thread may call.
 *
 * Each returns {items, more, note}. The items are null if nothing can answer for that file, and the
 * note then says why.
 */
#pragma once

#include "common/api/shape.h"
#include "common/sandbox/sandbox.h"

typedef struct {
    Folder folder;
    const char *person_id;
    const json_t *arguments; /* checked against the question's shape */
    Cancel *cancel;          /* may be NULL */
    int64_t max_ms;          /* 0 for as long as any question may take */
    size_t max_bytes;        /* of a map; 0 for what its tokens allow */
} Inquiry;

typedef json_t *Inquire(const Inquiry *inquiry, GError **error);

extern const Shape code_file_query;
Inquire inquire_diagnostics, inquire_outline;

extern const Shape code_use_query;
Inquire inquire_definition, inquire_references;

extern const Shape code_name_query;
Inquire inquire_symbol;

/* This one returns {text}. */
extern const Shape code_map_query;
Inquire inquire_map;
