/* outline.h - Tells the headings and list items among a Markdown text's lines.
 *
 * It is more forgiving than CommonMark, as a reader is: any indent nests an item, a bullet may be a
 * dot or a dash, and a line in bold is a heading. Any thread may call.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_HASHES = 6 };

typedef enum { LINE_TEXT, LINE_BLANK, LINE_CODE, LINE_HEADING, LINE_ITEM } LineKind;

typedef struct {
    LineKind kind;
    const char *whole;
    const char *text; /* after its indent and any marker */
    int indent;
    int level;                    /* of a heading: 1 to MAX_HASHES, or more for one that has no # */
    bool numbered, boxed, ticked; /* these three are an item's */
} Line;

/* Cuts text, which has LF and no byte order mark, into an array of Line that points into it. Front
 * matter, comments and rules become blank lines. */
GArray *outline_read(char *text);

/* A regular expression that ignores case, and is compiled on first use. */
typedef struct {
    const char *source;
    GRegex *compiled;
} Pattern;

const GRegex *pattern_regex(Pattern *pattern);

/* The length of a match at the start of text, or -1. */
int pattern_match(Pattern *pattern, const char *text);
