/* afar.h - Carries the files of projects on backends into an archive, and out of one.
 *
 * Commands in each project's sandbox cut its files into pieces, and join them again. Covey names
 * the pieces and never looks inside, so a backend cannot spoil an archive or reach another project.
 */
#pragma once

#include "common/db/plain.h"
#include "services/storage/backup/packer.h"
#include "services/storage/backup/tree.h"
#include "services/storage/backup/unpacker.h"

/* A piece is in PROJECT/, PROJECT/TREE/ or PROJECT/home/. Its name is a number and an ending. */
#define AFAR_PREFIX "backends/"
#define AFAR_HOME "home"
#define AFAR_BATCH ".tar" /* a PIECE_BATCH of pieces.h */
#define AFAR_PART ".part" /* a PIECE_PART */
#define AFAR_END ".end"   /* empty: all of that folder came before it */

/* Where a project's files wait until the whole archive has been verified. */
#define AFAR_STAGE ".covey-restoring"

enum { AFAR_MAX_PIECE_BYTES = 48 * 1024 * 1024 }; /* it must fit a command's input */

/* Returns [{id, backend, trees}], as of any migration. */
json_t *afar_list(PGconn *pg, GError **error);

typedef struct {
    Packer *packer;
    Cancel *cancel; /* may be NULL */
    TreeCounts *counts;
    const char *obstacle; /* why no backend is to be reached, or NULL */
    json_t *missing;      /* gains a cause, by its name, for each backend that is not saved whole */
} AfarSaving;

/* A backend's failure is not this one's. */
bool afar_save(const AfarSaving *saving, const json_t *projects, GError **error);

/* Reads the rest of an archive whose manifest has been taken, and gives their files to the projects
 * that are on this backend now. It replaces no file. */
bool afar_load(PGconn *pg, Unpacker *unpacker, const char *backend, GError **error);
