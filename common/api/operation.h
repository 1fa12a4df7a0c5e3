/* operation.h - An operation is declared once.
 *
 * From its row come routing, the access check, validation, the OpenAPI document and, through that,
 * the CLI's command and the web app's types.
 */
#pragma once

#include "common/api/request.h"
#include "common/api/shape.h"

/* Runs on a request thread, after the checks. Returns a new reference to the output, or NULL with
 * error set. With no output, or after answering by itself, it returns json_null(). */
typedef json_t *(*Handler)(Request *request, GError **error);

/* Renders a failure in another API's form, and may change its status. */
typedef json_t *(*ErrorFormat)(const GError *error, int *status);

typedef enum {
    AUDIT_IF_WRITE, /* unless the method is GET */
    AUDIT_ALWAYS,   /* a read that takes much away, such as an export */
    AUDIT_NEVER,    /* everyday talk, which is its own record */
} Auditing;

struct Operation {
    const char *method;
    const char *path; /* may hold one {id} */
    const char *name; /* "noun verb" */
    Access access;
    Handler handle;
    const char *summary;

    bool keyed; /* a key may stand for its {id}; the handler then sets the request's id */

    const Shape *query;
    const Shape *body; /* for PATCH, every field becomes optional */
    bool upload;       /* the body is a file instead */

    const Shape *output;    /* with no output and no media_type, the answer is 204 */
    bool list;              /* the answer is {items: [output], next} */
    const char *media_type; /* what it answers with by itself, if it may */
    int status;             /* of success, if it is not 200 */

    bool tool;    /* agents may call it too, for their person; it has a query or a body, not both */
    bool guarded; /* as a tool it asks first, though it only reads: it shows other chats */
    bool notes; /* as a tool it does not ask, though it writes: it only arranges agents' own work */
    bool any_scope; /* it checks the scopes of whatever it is asked to do, and needs none itself */
    bool transaction; /* run the handler in db_transact() */
    Auditing audit;

    ErrorFormat format_error; /* if it is not a problem */
};

/* A module's operations end with a zeroed row; a service lists its modules, up to a NULL. */
typedef const Operation *const *OperationTable;

static inline int operation_status(const Operation *operation)
{
    if (operation->status)
        return operation->status;
    return operation->output || operation->media_type ? 200 : 204;
}

/* The schema of its body, or NULL. See shape_schema() for named. */
static inline json_t *operation_body_schema(const Operation *operation, json_t *named)
{
    if (!operation->body)
        return NULL;
    return g_str_equal(operation->method, "PATCH") ? shape_patch_schema(operation->body, named)
                                                   : shape_schema(operation->body, named);
}
