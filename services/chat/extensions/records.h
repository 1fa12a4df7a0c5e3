/* records.h - An extension as the API shows it. */
#pragma once

#include "common/api/operation.h"

#define ASKS_FIELD                                                                                 \
    "asks", FIELD_TEXT, .list = true,                                                              \
                        .about = "What it may do, besides adding tools, skills and panels."
#define DIGEST_FIELD "digest", FIELD_LINE, .max = 100, .about = "Names its exact files."
#define SCOPE_FIELD                                                                                \
    "scope", FIELD_TEXT, .choices = "private team",                                                \
                         .about = "It acts in its owner's unshared chats, or in everyone's."
#define VALUES_FIELD                                                                               \
    "fields", FIELD_SECRET,                                                                        \
        .map = true, .optional = true, .max = 8000,                                                \
        .about = "Values for its fields, by name. An empty one removes the value."

extern const Shape extension_shape;

json_t *extension_record(Request *request, const char *id, GError **error);

/* A page of the caller's own and the team's. */
json_t *extension_records(Request *request, GError **error);
