/* record.h - A mission's plan and waves, as people read them. */
#pragma once

#include "common/api/operation.h"
#include "services/missions/missions/state.h"

extern const Operation wave_operations[];

/* A mission's `waves` setting. In a change, what is left out stays. */
extern const Shape wave_settings_shape;

/* That setting, from `missions m`. */
#define WAVES_COLUMN                                                                               \
    "CASE WHEN m.phase IS NOT NULL THEN json_build_object('workers', m.wave_width,"                \
    " 'max_waves', m.max_waves, 'checkpoints', m.checkpoints, 'agent_id', m.worker_id) END AS waves"

/* A row for each wave: {number, recovery, result, tasks, created_at}. */
PGresult *waves_read(Db *db, const char *mission_id, GError **error);

/* Appends each wave, the tasks that were not accepted, and every error and recovery. */
bool waves_append_report(const Mission *mission, GString *text, GError **error);
