/* desk.h - Keeps what a language server knows the same as what is on disk.
 *
 * Between questions one file stays open: the subject of the last. Edits that the server can be
 * told of are sent to it; after any other change it is started anew. Errors are those of lsp.h.
 */
#pragma once

#include "services/sandbox/inside/code/listing.h"
#include "services/sandbox/inside/code/lsp.h"
#include "services/sandbox/inside/code/survey.h"

typedef struct {
    char *path;
    char *uri;
    char *hash; /* of its bytes */
    Listing *listing;
    int64_t version;
    json_t *published; /* the diagnostics of that version, once they have come */
} Paper;

typedef struct {
    const Language *language;
    Lsp *lsp; /* NULL while none runs */
    Survey *survey;
    GHashTable *papers; /* the open ones, by path */
    GHashTable *shown;  /* the paths of those that a server which keeps an index has read */
    bool is_index_stale;
    bool has_setup; /* see Language.setup */
    bool guesses_c; /* it has none, and the project is in C alone */
    int64_t last_version;
    int64_t deadline; /* of the question in hand */
} Desk;

Desk *desk_new(const Language *language);
void desk_free(Desk *desk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Desk, desk_free)

/* Begins a question about a file, and returns that, open. It is wide if it is about others too. */
Paper *desk_prepare(Desk *desk, const char *path, bool is_wide, GError **error);

/* Has the server take these files into account. Adds those that it cannot, for their size or for
 * lack of time, to n_missed. */
bool desk_show(Desk *desk, const GPtrArray *paths, unsigned *n_missed, GError **error);

/* Waits for paper->published. */
bool desk_await(Desk *desk, const Paper *paper, GError **error);

/* Ends the server. The next question starts another. */
void desk_clear(Desk *desk);
