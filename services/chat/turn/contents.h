/* contents.h - The bulk of a history's messages. It never changes, so a run fetches it once,
 * however many steps it takes. All that can change is read afresh at each.
 */
#pragma once

#include "common/db/rows.h"
#include "common/json.h"

typedef struct {
    int64_t version;
    const char *text;
    const char *replay; /* these two may be NULL */
    json_t *tool_calls;
} Content;

typedef struct Contents Contents;

/* Reads the columns of those names, and borrows from the rows. Where text is NULL, the content is
 * taken over from earlier, which may be NULL, and is afterwards fit only to be freed. Returns NULL
 * if it is not there. */
Contents *contents_read(const PGresult *rows, Contents *earlier);

const Content *contents_at(const Contents *contents, int row);

/* The highest version among them; 0 if there are none. */
int64_t contents_version(const Contents *contents);

void contents_free(Contents *contents);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contents, contents_free)
