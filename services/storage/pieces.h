/* pieces.h - Reads all of a sandbox's folder in pieces, for a backup or an export.
 *
 * Only a command can read a folder on every backend, and its output is limited. So find lists the
 * files, tar fetches the small ones in batches, and dd the large ones in parts.
 */
#pragma once

#include "common/sandbox/sandbox.h"

typedef enum {
    PIECE_BATCH, /* a tar file of small files, links and folders, each folder after its content */
    PIECE_PART,  /* "OFFSET/MODE/TIME/PATH", a NUL, and the next bytes of a large file */
} PieceKind;

/* Every path begins with "./", and need not be text. */
typedef struct {
    Folder folder;
    bool in_home;           /* its home is read, and not its files */
    Cancel *cancel;         /* may be NULL */
    bool copies_hard_links; /* so each name in a batch has content */
    bool (*take)(PieceKind kind, const GString *piece, void *data, GError **error);
    void *data;

    /* These are added to. */
    GString *unread; /* a line, which may not be text, for each thing that cannot be read */
    int64_t files;   /* and links */
    int64_t bytes;
    int64_t unsettled; /* batches in which a file was being written */
} Pieces;

/* A folder that was never made has no pieces. Fails as sandbox_run() or take does. */
bool pieces_read(Pieces *pieces, GError **error);
