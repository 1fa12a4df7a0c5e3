/* markers.h - What a model writes into its answer that is not meant for the reader. */
#pragma once

#include "common/json.h"

typedef enum {
    MARKER_REASONING, /* encloses reasoning, up to closer */
    MARKER_TOKEN,     /* a control token that the server let through */
    MARKER_LEFTOVER,  /* the same, but only before the answer has begun */
    MARKER_WORD,      /* a signal to the runtime, unless it is part of a sentence */
    MARKER_TAGGED,    /* a tag, then an object that may have members beyond its shape */
    MARKER_BARE,      /* an object alone, known only by having no members beyond its shape */
} MarkerKind;

/* One member that an object may have. A shape is a list of these, up to one without a name. */
typedef struct {
    const char *name;
    json_type type; /* JSON_TRUE stands for any boolean, JSON_REAL for any number */
    bool telling;   /* an object must have at least one such member */
} ShapeMember;

typedef struct {
    MarkerKind kind;
    const char *opener;
    const char *closer;
    const ShapeMember *shape;
} Marker;

/* Up to one without an opener. */
extern const Marker markers[];

/* Whether the text is a JSON object of the marker's shape. */
bool marker_fits(const Marker *marker, const char *text, size_t length);
