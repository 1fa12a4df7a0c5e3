/* spec.h - Turns an OpenAPI document into commands.
 *
 * The operation `chats_list` becomes the command `chats list`. The document is our own, made by
 * the build, so one that cannot be read is a bug.
 */
#pragma once

#include "cli/command.h"

/* What a command needs in order to call the API. */
struct Operation {
    Command command;
    char *noun;
    const char *verb;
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
    json_t *document;
    GPtrArray *operations; /* by noun, then in the document's order */
} Spec;

/* The document that was compiled in, which is parsed on first use and then kept. */
const Spec *spec_built_in(void);

Spec *spec_parse(const char *text);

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
