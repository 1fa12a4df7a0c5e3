/* caller.h - A request that is served on a thread of its own, because it may take long. */
#pragma once

#include "common/api/operation.h"
#include "common/sandbox/sandbox.h"

typedef struct {
    Folder folder;
    json_t *label;   /* of the parcel that it sent, checked; NULL if it sends none */
    GBytes *payload; /* the parcel's bytes */
    int fd;          /* reports POLLRDHUP once the caller has gone; only until it is answered */
    Stream *stream;
    bool has_head;                           /* the response has begun */
    SandboxMount mounts[SANDBOX_MAX_MOUNTS]; /* the label's */
    size_t n_mounts;
} Caller;

/* Either answers and returns true, or fails without having answered. */
typedef bool (*Serve)(Caller *caller, GError **error);

/* The store that the request names. */
bool caller_find_store(const Request *request, Id *store, GError **error);

/* For a handler to return. With a label_shape, the request's body must be a parcel. */
json_t *caller_serve(Request *request, const Shape *label_shape, Serve serve, GError **error);

/* Sends a line ahead of the answer, and consumes it. The request can no longer fail. */
void caller_tell(Caller *caller, GString *line);

/* Consumes the parcel. */
void caller_answer(Caller *caller, GString *parcel);
