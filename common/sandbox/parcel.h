/* parcel.h - What the sandbox and its callers exchange: a line of JSON, then any bytes. */
#pragma once

#include "common/json.h"

#define PARCEL_TYPE "application/octet-stream"

/* Returns a parcel to which the bytes can be appended. */
GString *parcel_new(const json_t *label);

/* Returns a new reference to the label and sets rest to the bytes, or fails with neither. */
json_t *parcel_open(GBytes *parcel, GBytes **rest, GError **error);
