/* parcel.h - What the sandbox and its callers exchange: a line of JSON, then any bytes. */
#pragma once

#include "common/json.h"
#include "common/sandbox/folder.h"

#define PARCEL_TYPE "application/octet-stream"

/* Returns a parcel to which the bytes can be appended. */
GString *parcel_new(const json_t *label);

/* Returns a new reference to the label and sets rest to the bytes, or fails with neither. */
json_t *parcel_open(GBytes *parcel, GBytes **rest, GError **error);

/* A request's path names only the folder. Any label may name its tree, if it has one. */
void parcel_name_tree(json_t *label, const Folder *folder);

/* Takes that out of a label, and into the folder. */
bool parcel_take_tree(json_t *label, Folder *folder, GError **error);
