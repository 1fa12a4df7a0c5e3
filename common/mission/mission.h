/* mission.h - Making a mission, and setting its caps. The missions service does the rest.
 *
 * Every function here needs a transaction. A mission is locked before its chat.
 */
#pragma once

#include "common/chat/run.h"
#include "common/redis/queue.h"

/* Announcing a mission has the service look at it. Its lease is only for the check command. */
extern const Queue mission_queue;

/* Pass to db_defer() with a statement that changes missions. */
#define RETURNING_MISSION " RETURNING id, owner_id"
void mission_announce(const PGresult *rows);

enum { MAX_GOAL_CHARS = 20000 };
enum { DEFAULT_MISSION_USD = 20, DEFAULT_MISSION_TURNS = 50, DEFAULT_MISSION_HOURS = 24 };

typedef struct {
    const char *owner_id;
    const char *chat_id; /* locked */
    const char *goal;
    const char *title; /* from here on, all may be NULL or 0 */
    const char *criteria;
    const char *check_command;
    const char *conversation_id;
    int64_t report_seconds;
    const json_t *budget; /* {usd, tokens, turns, seconds}; with none of them, the default */
    const json_t *waves;  /* as for mission_set_waves() */
    bool draft;
} NewMission;

bool mission_create(Db *db, const NewMission *mission, Id *id, GError **error);

bool mission_has_cap(const json_t *budget);

/* Sets the caps that budget names, and removes those that it gives as null. The mission is locked.
 */
void mission_set_caps(Db *db, const char *id, const json_t *budget);

/* Has a locked mission run in waves. Of {workers, max_waves, checkpoints, agent_id}, what is left
 * out stays as it is, or gets its default. */
bool mission_set_waves(Db *db, const char *id, const json_t *waves, GError **error);

void mission_note(Db *db, const char *id, const char *kind, const char *text);
