/* shape.h - Describes inputs and records as C tables, and turns those into JSON Schema. */
#pragma once

#include "common/json.h"

typedef enum {
    FIELD_TEXT = 1,
    FIELD_LINE,   /* text on one line, and not blank */
    FIELD_SECRET, /* text that is never shown */
    FIELD_EMAIL,
    FIELD_ID,
    FIELD_TIME,
    FIELD_INTEGER,
    FIELD_NUMBER,
    FIELD_BOOLEAN,
    FIELD_RECORD, /* needs .shape */
    FIELD_ANY,
} FieldType;

typedef struct Shape Shape;

/* A field is required unless it is optional or has a fallback. */
typedef struct {
    const char *name;
    FieldType type;
    const char *about;
    bool optional;
    bool nullable;
    const char *fallback; /* the default, as JSON */
    const char *choices;  /* the values allowed, between spaces */
    int min;              /* of a number, or of text's characters */
    int max;              /* 0 for no limit */
    bool pair;            /* two of what the rest describes, in a list */
    bool list;            /* a list of what the rest describes */
    bool map;             /* or an object of them, under any keys */
    int max_items;
    const Shape *shape;
} Field;

struct Shape {
    const char *name;    /* makes it a named schema in the OpenAPI document */
    const Field *fields; /* up to one without a name */
    const char *columns; /* the fields that a table of these records shows, between spaces */
    bool open;           /* allow other fields too */
    bool whole;          /* a record, in which even fields with a fallback are always there */
    bool backward;       /* a page whose next page comes before it */
};

/* A shape without a name, from its fields. */
#define SHAPE(...) (&(const Shape){ .fields = (const Field[]){ __VA_ARGS__, { 0 } } })
#define FIELDS(...) ((const Field[]){ __VA_ARGS__, { 0 } })

/* An object with no fields, and one with any. */
extern const Shape empty_shape;
extern const Shape any_shape;

/* Fields that most records have. */
#define ID_FIELD                                                                                   \
    {                                                                                              \
        "id", FIELD_ID, .about = "Identifies it."                                                  \
    }
#define OWNER_FIELD                                                                                \
    {                                                                                              \
        "owner_id", FIELD_ID, .about = "The person it belongs to."                                 \
    }
#define CREATED_FIELD                                                                              \
    {                                                                                              \
        "created_at", FIELD_TIME, .about = "When it was made."                                     \
    }

/* Returns a new schema. If named is given, named shapes go into that object and are referred to;
 * otherwise the schema is self-contained. */
json_t *shape_schema(const Shape *shape, json_t *named);

/* The schema of a change to such a record: no field is required and none has a default. */
json_t *shape_patch_schema(const Shape *shape, json_t *named);
