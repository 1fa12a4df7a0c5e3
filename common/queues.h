/* queues.h - Counts the work that is waiting, of every kind. */
#pragma once

#include "common/api/shape.h"
#include "common/db/rows.h"

extern const Shape queue_shape;

/* A new array of those records. Each count reads only open work, through a partial index. */
json_t *queues_count(Db *db, GError **error);
