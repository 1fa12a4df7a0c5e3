/* listing.h - A file's text as a language server has it, and positions in it. These are pure.
 *
 * A server counts from 0, in UTF-16 units, and ends a line at a lone CR too. Covey counts from 1,
 * in characters, ends lines only at LF, and gives a byte order mark no column.
 */
#pragma once

#include "common/json.h"
#include "common/sandbox/languages.h"

typedef struct {
    char *text;
    size_t length;
    GArray *their_lines; /* the offsets at which lines begin */
    GArray *our_lines;
} Listing;

typedef struct {
    int64_t line;
    int64_t column;
} Spot;

Listing *listing_new(const Language *language, const char *bytes, size_t length);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* From the protocol's Position. One past the end of its line, or of the file, is at that end. */
Spot listing_spot(const Listing *listing, const json_t *position);

/* A new Position for this place in the text. */
json_t *listing_position(const Listing *listing, const char *at);

/* The start of a line, as one short line of text. Caller frees. */
char *listing_quote(const Listing *listing, int64_t line);

/* Where word first stands whole on that line, from that column on; or NULL. */
const char *listing_find(const Listing *listing, Spot from, const char *word);

/* The last name in something like `shape.area` or `Shape::area()`. Caller frees. */
char *listing_last_word(const char *symbol);
