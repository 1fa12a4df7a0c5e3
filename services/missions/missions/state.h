/* state.h - A locked mission, and its moves from one status to another. All need a transaction. */
#pragma once

#include "common/mission/mission.h"

/* The row as it was when it was locked, with what is known of its last run and its caps. It is not
 * out of turns while a claim from the last is still to be checked. */
typedef struct {
    Db *db;
    const char *id;
    PGresult *row;
} Mission;

static inline void mission_clear(Mission *mission)
{
    PQclear(mission->row);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mission, mission_clear)

/* Reads it afresh. With no owner_id, finds anyone's. */
bool mission_lock(Mission *mission, const char *owner_id, GError **error);

static inline const char *mission_text(const Mission *mission, const char *column)
{
    return row_text(mission->row, 0, column);
}

static inline int64_t mission_int(const Mission *mission, const char *column)
{
    return row_int(mission->row, 0, column);
}

static inline bool mission_has(const Mission *mission, const char *column)
{
    return row_bool(mission->row, 0, column);
}

static inline bool mission_is(const Mission *mission, const char *status)
{
    return g_str_equal(mission_text(mission, "status"), status);
}

static inline bool mission_is_in_waves(const Mission *mission)
{
    return mission_text(mission, "phase") != NULL;
}

void mission_start(const Mission *mission);

/* Drops a check or evaluation that is under way, so that the claim is judged afresh. */
bool mission_void_check(const Mission *mission, GError **error);

/* For a call that a cap turned down but that did not end the mission, as when a cheaper model took
 * over. It must not pass for the cause of a later failure, or keep the mission from resuming. */
void mission_forget_refusal(const Mission *mission);

/* These two cancel its runs and its check. */

/* With asks, its owner is told, and writing in its chat resumes it. */
bool mission_pause(const Mission *mission, const char *reason, bool asks, GError **error);

/* Also makes the final report. */
bool mission_end(const Mission *mission, const char *status, const char *reason, GError **error);

/* Sends Markdown to its conversation, if it has one, and a line to its owner's notifications. */
bool mission_tell(const Mission *mission, const char *line, const char *markdown, GError **error);
