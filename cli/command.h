/* command.h - What a command is: its name, the fields it takes and the function that runs it.
 *
 * Parsing and help work from this description alone, whether it was written here (login, chat,
 * run) or read from the OpenAPI document (everything else).
 */
#pragma once

#include "common/json.h"

/* Where a field's value goes. */
typedef enum {
    IN_OPTIONS, /* nowhere: it steers the command itself */
    IN_PATH,
    IN_QUERY,
    IN_HEADERS,
    IN_BODY,
    N_PLACES,
} Place;

typedef enum {
    FIELD_TEXT,
    FIELD_SECRET, /* one line of text that is better kept out of argv */
    FIELD_FILE,   /* a file's name */
    FIELD_INTEGER,
    FIELD_NUMBER,
    FIELD_BOOLEAN,
    FIELD_JSON,
} FieldType;

typedef struct {
    const char *name; /* as the API spells it */
    const char *description;
    Place place;
    FieldType type; /* of each item, if repeated */
    bool positional;
    bool bare; /* a flag whose value may also stand alone, after any positional arguments */
    bool required;
    bool repeated;
    bool is_map; /* an object with any keys; NAME=VALUE entries for it gather IN_OPTIONS */
    bool nullable;
    bool is_id;
    const char *noun;     /* for an id: where to look up a name given instead, or NULL */
    const char *kind;     /* or else the field whose value says what the id is of, or NULL */
    const json_t *schema; /* of each item or entry: choices, limits and members; may be NULL */
    const json_t *default_value; /* may be NULL */
} Field;

/* What was given: for each place, an object that maps field names to values. */
typedef struct {
    json_t *in[N_PLACES];
} Args;

typedef struct Operation Operation;
typedef struct Command Command;

struct Command {
    const char *name; /* "run" or "chats list" */
    const char *summary;
    const char *description; /* may be NULL */
    const Field *fields;
    size_t n_fields;
    /* NULL for one that runs on the server: see operate.h. */
    bool (*run)(const Command *command, const Args *args, GError **error);
    const Operation *operation; /* NULL for those below */
};

extern const Command command_chat;
extern const Command command_extension;
extern const Command command_login;
extern const Command command_logout;
extern const Command command_mcp;
extern const Command command_run;
extern const Command command_terminal;
