/* memory.h - The memories table, and its entries in the search index.
 *
 * A function that is given a Db needs a transaction, and checks the person's rights. A memory that
 * they may not read is APP_ERROR_NOT_FOUND.
 */
#pragma once

#include "common/db/rows.h"
#include "common/id.h"

enum { MAX_MEMORY_CHARS = 1000 };

/* The `space` of the team's memories. */
#define TEAM_SPACE "'00000000-0000-0000-0000-000000000000'::uuid"

typedef struct {
    const char *kind; /* "person", "chat" or "reflection" */
    const char *chat_id;
    const char *run_id;
} MemorySource;

/* With neither, a new memory is private. A project_id alone implies its scope. */
typedef struct {
    const char *scope;
    const char *project_id;
} MemoryPlace;

typedef struct {
    const char *owner_id;
    const char *text;
    MemorySource source;
    MemoryPlace place; /* from here on, all may be NULL or 0 */
    bool pinned;
    int64_t times;           /* that it counts for, if more than once */
    bool after_outside_text; /* its agent had read some, so whoever recalls it has too */
} NewMemory;

typedef struct {
    Id id;
    bool is_new; /* otherwise the same was there, and has been reinforced */
} SavedMemory;

bool memory_save(Db *db, const NewMemory *memory, SavedMemory *saved, GError **error);

/* What is NULL is left as it is. */
typedef struct {
    const char *text;
    const char *pinned; /* a DB_BOOL() */
    MemoryPlace place;  /* only its owner may move it */
} MemoryChange;

/* These two also withdraw the proposals that would replace it. */
bool memory_change(Db *db, const char *person_id, const char *id, const MemoryChange *change,
                   GError **error);
bool memory_forget(Db *db, const char *person_id, const char *id, GError **error);

/* The text as it is stored, or NULL with APP_ERROR_INVALID. Caller frees. */
char *memory_clean(const char *text, GError **error);

/* Equal for texts that differ only in case, spacing, width or a closing stop. Caller frees. */
char *memory_fingerprint(const char *text);
