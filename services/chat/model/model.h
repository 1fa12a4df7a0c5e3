/* model.h - One call to a model, in whichever format its provider speaks.
 *
 * Calls block, and any thread may make them. Trying again, and with which model, is the caller's
 * business. No error message holds the endpoint's key.
 */
#pragma once

#include "common/cancel.h"
#include "common/json.h"
#include "common/preset.h"

#define MODEL_ERROR (model_error_quark())
GQuark model_error_quark(void);

/* Messages are whole sentences for the person in the chat. */
typedef enum {
    MODEL_ERROR_TRANSIENT, /* the same call may work later: overload, network, a dead stream */
    MODEL_ERROR_OVERFLOW,  /* the prompt does not fit */
    MODEL_ERROR_REJECTED,  /* the provider objects to something in the request */
    MODEL_ERROR_REFUSED,   /* the key, the account, the address or the model's name is wrong */
} ModelError;

/* An image or a PDF. */
typedef struct {
    const char *name;
    const char *media_type;
    GBytes *bytes;
} PromptFile;

typedef enum { PROMPT_USER, PROMPT_ASSISTANT, PROMPT_TOOL } PromptRole;

/* Neighbours may share a role, and text may be empty. Each tool call is answered by one PROMPT_TOOL
 * message, in order, before any other message. */
typedef struct {
    PromptRole role;
    const char *text;
    const PromptFile *files;
    size_t n_files;
    const char *replay; /* Reply.replay as JSON text, only if this very model made it; or NULL */
    const json_t
        *tool_calls;     /* an assistant's, as in Reply, with ids unique in the prompt; or NULL */
    const char *call_id; /* these two are a tool's */
    bool is_error;
} PromptMessage;

typedef struct {
    const char *name;
    const char *description;
    const json_t *parameters; /* JSON Schema */
} PromptTool;

typedef struct {
    const char *model;
    const char *system;
    const PromptMessage *messages;
    size_t n_messages;
    const PromptTool *tools;
    size_t n_tools;
    int64_t max_output_tokens; /* 0 leaves it to the provider, where the format allows */
    const char *effort;        /* "low", "medium" or "high"; NULL for the model's default */
    const char *cache_key;     /* the same for calls that share a prefix; may be NULL */
    int64_t context_tokens;    /* these two are the model's sizes, or 0 if unknown */
    int64_t model_max_output;
} Prompt;

typedef struct {
    bool reported;         /* false if the provider gave no counts */
    int64_t input_tokens;  /* all input, the next two included */
    int64_t cached_tokens; /* read from the provider's cache */
    int64_t cache_write_tokens;
    int64_t output_tokens; /* the next included */
    int64_t reasoning_tokens;
    double billed_usd; /* what the provider says that the call cost; 0 if it does not */
    bool is_early;     /* counted as the reply began, so the output is still to come */
} Usage;

/* text and reasoning only ever grow, by whole characters, so they can be shown as they arrive.
 * Reasoning tags and internal markers never appear in text. */
typedef struct {
    GString *text;
    GString *reasoning;
    json_t *tool_calls; /* [{id, name, arguments}], arguments as the text that was sent */
    json_t *replay;     /* what the model needs back to continue its reasoning, or NULL */
    Usage usage;
    bool billable;          /* the request reached the provider, which did not turn it down */
    bool signalled;         /* it held a marker, so empty text is silence by choice */
    bool truncated;         /* it stopped at the output limit, so none of its calls may run */
    int64_t retry_after_ms; /* after a failure, how long the provider asks us to wait, or 0 */
} Reply;

Reply *reply_new(void);
void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)

typedef struct {
    const Endpoint *endpoint;
    const Prompt *prompt;
    Cancel *cancel; /* may be NULL */
    int64_t silence_ms;
    int64_t total_ms; /* keep-alives break a silence, so only this ends a call that never answers */
    /* Called on the calling thread after each batch of the stream but the last; may be NULL. */
    void (*progress)(const Reply *reply, void *data);
    void *data;
} ModelCall;

/* Fills a new reply. Returns true only if the provider ended it properly; otherwise false with a
 * MODEL_ERROR or APP_ERROR_CANCELLED, and reply holds what had arrived. */
bool model_call(const ModelCall *call, Reply *reply, GError **error);

/* Asks the provider for its chat models. Returns a new array of {id, context_tokens,
 * max_output_tokens, input_usd_per_mtok, output_usd_per_mtok, cached_usd_per_mtok}, with null for
 * what neither it nor its preset knows; or NULL with a MODEL_ERROR. */
json_t *model_discover(const Endpoint *endpoint, GError **error);
