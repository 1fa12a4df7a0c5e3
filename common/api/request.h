/* request.h - One HTTP request, as a handler sees it. Only its own thread may use it. */
#pragma once

#include "common/api/stream.h"
#include "common/db/rows.h"
#include "common/id.h"

#include <fcgiapp.h>
#include <stdio.h>

enum { MIB = 1024 * 1024, MAX_JSON_BYTES = 4 * MIB, MAX_UPLOAD_BYTES = 50 * MIB };

/* Each level includes those before it. Zero is none, so a row that forgets it stops the start. */
typedef enum {
    ACCESS_PUBLIC = 1,
    ACCESS_VIEWER,
    ACCESS_MEMBER,
    ACCESS_ADMIN,
    ACCESS_SIGNED, /* no person: another service, which signs with the sandbox's key */
} Access;

typedef struct Operation Operation;
typedef struct Sideline Sideline;

typedef struct {
    const Operation *operation;
    Db *db;
    Id user;          /* the caller, unless the operation is public */
    Access access;    /* the caller's level */
    bool by_agent;    /* a run is calling on that person's behalf */
    Id run;           /* that run */
    char *credential; /* the hash of the caller's token or cookie */
    char *scopes;     /* that token's, between spaces; NULL if it is not limited */
    Id id;            /* the path's {id} */
    Id key;           /* or the key that stood for it */
    json_t *input;    /* the query's and the body's fields, checked, with their defaults */
    GBytes *upload;   /* the body, if it is a file */

    FCGX_Request *fcgi;
    GString *headers; /* of the response */
    GString *unsent;  /* its records */
    bool is_lost;     /* nobody is taking them */
    bool over_tls;    /* a handler knows that the browser uses https, though nginx may not */
    bool answered;
    int status; /* of that answer; 0 if it was detached */
    bool audited;
    Sideline *sideline; /* see sideline.h */
} Request;

/* A FastCGI parameter as it was sent, such as HTTP_ORIGIN; "" if absent. It may not be text. */
const char *request_param(const Request *request, const char *name);

/* Reads the body, or refuses one longer than max_bytes without reading it. */
GBytes *request_read_body(Request *request, size_t max_bytes, GError **error);

/* An input field; NULL if it is absent or null. */
static inline const char *request_text(const Request *request, const char *name)
{
    return json_get_text(request->input, name);
}

/* A boolean field as a statement's parameter; NULL if it is absent. */
static inline const char *request_flag(const Request *request, const char *name)
{
    return db_flag(request->input, name);
}

/* value must be ours, or encoded so that it cannot hold a line break. */
void request_add_header(Request *request, const char *name, const char *value);

/* Adds the headers for a file that anyone may have written, which a browser must not run as one of
 * our pages. Unless is_shown, it is only downloaded. */
void request_name_file(Request *request, const char *name, bool is_shown);

/* Answers. With no media_type there is no body. */
void request_answer(Request *request, int status, const char *media_type, const void *body,
                    size_t length);

/* Answers 200 with the rest of the file, which is length bytes. */
void request_answer_file(Request *request, const char *media_type, FILE *file, size_t length);

/* For the dispatcher: sends what is left of the answer, and hangs up. */
void request_finish(Request *request);

/* Takes the connection away from this thread, to be answered from the main loop. */
Stream *request_detach(Request *request);

/* The start of any response, to which headers and an empty line are added. */
void response_begin(GString *out, int status, const char *media_type);

/* error as an RFC 9457 problem. */
json_t *response_problem(const GError *error);
