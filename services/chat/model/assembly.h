/* assembly.h - What the wire formats share in putting a reply together from its events. */
#pragma once

#include "services/chat/model/braces.h"
#include "services/chat/model/filter.h"
#include "services/chat/model/model.h"

enum {
    MAX_REPLY_BYTES = 4 << 20, /* text, reasoning, tool calls and what is kept for replay */
    MAX_PIECES = 512,          /* tool calls, or blocks of reasoning */
};

/* An object, one of whose members arrives in fragments. */
typedef struct {
    int64_t index; /* the provider's number for it */
    json_t *object;
    const char *key; /* the member that text becomes; NULL if there is none */
    GString *text;
    BraceWalk walk; /* over a tool call's arguments */
} Piece;

typedef struct {
    const Endpoint *endpoint;
    Reply *reply;
    Filter *filter;
    GPtrArray *calls;    /* Pieces: tool calls */
    json_t *written;     /* calls that the filter found in the text */
    GPtrArray *thoughts; /* Pieces: what is kept for Reply.replay */
    size_t size;
    const json_t *latest_text; /* borrowed from the event being read */
    bool has_text;             /* even if the filter has shown none of it */
    bool new_paragraph;        /* the next reasoning is a block of its own */
    bool stopped;              /* the model has said why it stopped */
    bool complete;             /* the reply would be whole if the stream ended here */
    bool closed;               /* nothing more will come */
    GError *error;             /* the first failure */
} Assembly;

void assembly_init(Assembly *assembly, const Endpoint *endpoint, Reply *reply);
void assembly_clear(Assembly *assembly);

/* Where to set an error: NULL once there is one, since the first is the cause of the rest. */
static inline GError **assembly_error(Assembly *assembly)
{
    return assembly->error ? NULL : &assembly->error;
}

/* Fails the reply with the error that the object reports. */
void assembly_report(Assembly *assembly, const json_t *object);

/* These take a JSON string, and ignore anything else, NULL included. Past a limit they fail the
 * reply, so callers need not check. */
void assembly_add_text(Assembly *assembly, const json_t *text);
void assembly_add_reasoning(Assembly *assembly, const json_t *text);
void assembly_extend(Assembly *assembly, Piece *piece, const json_t *text);

/* Both return a piece that the assembly owns. The object is consumed. */
Piece *assembly_add_thought(Assembly *assembly, int64_t index, json_t *object, const char *key);
Piece *assembly_add_call(Assembly *assembly, int64_t index, const char *id, const char *name);

/* Takes a fragment of text, or the arguments whole as an object. */
void assembly_add_arguments(Assembly *assembly, Piece *call, const json_t *arguments);

/* Sets a member of a piece that arrives whole, such as a signature. NULL and null are ignored. */
void assembly_set(Assembly *assembly, Piece *piece, const char *key, json_t *value);

/* The latest piece with this index, or NULL. */
Piece *assembly_find(const GPtrArray *pieces, int64_t index);

/* The piece's object with its text in place. Borrowed. */
json_t *piece_object(Piece *piece);

/* A member that counts tokens, kept within reason; 0 if it is missing. */
int64_t token_count(const json_t *object, const char *key);

/* Records counts, with the cached parts cut to fit within the input. */
void usage_set(Usage *usage, int64_t input, int64_t cached, int64_t cache_write, int64_t output);

/* Completes the reply's text and tool calls. */
void assembly_finish(Assembly *assembly);
