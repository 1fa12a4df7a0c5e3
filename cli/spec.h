/* spec.h - Turns an OpenAPI document into commands.
 *
 * The operation `chats_list` becomes the command `chats list`. The document is our own, made by
 * the build, so one that cannot be read is a bug.
 *
 * Parsing all of it would take longer than most commands do. So it comes as lines of a key, a tab
 * and JSON, and each is parsed when it is first needed. The keys are `info`, each schema's `$ref`,
 * and for each operation one like `chats_list GET /api/chats`.
 * A Spec is for one thread, though any may call spec_reword(), which parses nothing.
 */
#pragma once

#include "cli/command.h"

/* What a command needs in order to call the API. */
struct Operation {
    Command command;
    const char *key;
    char *noun;
    char *verb;
    char *method;
    const char *path;    /* with {name} for each path parameter */
    const char *access;  /* public, viewer, member or admin */
    bool sends_json;     /* its body is the fields IN_BODY */
    bool sends_file;     /* its body is the file named by the option "file" */
    bool downloads;      /* its answer is a file */
    bool pages_backward; /* each further page belongs before the last */
    json_t *columns;     /* for each list in its answer, the members to show of each item */
    GArray *fields;      /* holds command.fields */
};

typedef struct {
    GHashTable *texts; /* key -> where its JSON begins */
    json_t *parsed;    /* by key */
    /* By noun, then in the document's order. Until spec_operation() has given one, it has only its
     * names, method and path. */
    GPtrArray *operations;
} Spec;

/* The document that was compiled in, which is kept once it has been used. */
const Spec *spec_built_in(void);

/* The lines must outlast it. */
Spec *spec_parse(const char *lines);

/* The JSON on the line with this key, borrowed. */
json_t *spec_part(const Spec *spec, const char *key);

/* The operation that reads this path, which may be no more than listed, or NULL. */
const Operation *spec_reader_of(const Spec *spec, const char *path);

const Operation *spec_operation(const Spec *spec, size_t index);

/* NULL if there is none. */
const Operation *spec_find(const Spec *spec, const char *noun, const char *verb);

/* Returns text, as a new string, with each path that can be read replaced by its command. */
char *spec_reword(const Spec *spec, const char *text);

/* Arrays of borrowed strings. An unknown noun has no verbs. */
GPtrArray *spec_nouns(const Spec *spec);
GPtrArray *spec_verbs(const Spec *spec, const char *noun);

const char *spec_version(const Spec *spec);

void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

bool spec_has_field(const Operation *operation, const char *name);
