/* stuck.h - Finds work that should have moved on by now. It names no person and quotes nothing. */
#pragma once

#include "common/api/shape.h"
#include "common/db/rows.h"

extern const Shape stuck_shape;

/* A new array of those records, one for each kind, even where the count is 0. */
json_t *stuck_count(Db *db, GError **error);

/* The same without the zeros. */
json_t *stuck_find(Db *db, GError **error);
