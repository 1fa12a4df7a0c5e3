/* manifest.h - What a package says of itself, in extension.json. Pure: any thread may call. */
#pragma once

#include "common/api/shape.h"

#define MANIFEST_FILE "extension.json"

enum { MANIFEST_FORMAT = 1, MAX_MANIFEST_BYTES = 64 * 1024 };

extern const Shape manifest_shape;

/* Returns it checked, with its defaults, or NULL with an error that names the field at fault. */
json_t *manifest_parse(const char *bytes, size_t length, GError **error);

/* A new list of what installing it allows, as sentences for people. An update asks for more exactly
 * when it has a sentence that the installed version lacks. */
json_t *manifest_asks(const json_t *manifest);

/* A new list of the asks that the old manifest did not have. */
json_t *manifest_new_asks(const json_t *manifest, const json_t *old);

/* The entry of "fields" or "panels" that has this name, or NULL. */
const json_t *manifest_find(const json_t *manifest, const char *list, const char *name);
