/* dialect.h - The vendors' APIs that a sandboxed program may speak, and what of each is let by. */
#pragma once

#include "services/chat/model/model.h"

typedef struct {
    const char *path;  /* after the dialect's prefix; * is the model's name */
    const char *query; /* all that is sent on of one; may be NULL */
    bool is_free;      /* it only counts tokens */
    bool streams;      /* whatever its body says */
} Route;

typedef struct {
    const char *prefix;     /* of the paths that a program calls, where base_url stands for it */
    const char *base_extra; /* an end of base_url that is no part of this API; may be NULL */
    const Route *routes;    /* up to one without a path */
    const char *models_path;
    const char *key_prefix;     /* of the header that carries the key */
    const char *const *headers; /* the program's that are sent on */

    /* Of a request's fields, only the first are sent on. The second have a cost that cannot be
     * reserved, and the answer would be wrong without them, so they are refused; a dot leads into
     * an object. Any other is dropped. */
    const char *const *fields;
    const char *const *refused_fields;
    /* Whether the program itself runs an entry of the list of tools. */
    bool (*is_local_tool)(const json_t *tool);
    /* Puts right what would cost more than the model's prices, or hide the counts. */
    void (*tame)(json_t *body, const Preset *preset);

    int64_t (*read_limit)(const json_t *body); /* on output; 0 if there is none */
    void (*set_limit)(json_t *body, int64_t limit);

    /* Changes a request as a provider's complaint asks. True if it did. May be NULL. */
    bool (*amend)(json_t *body, const char *complaint);

    /* Takes one event of a stream, or a whole response. True if that held the final counts. */
    bool (*read_usage)(Usage *usage, const json_t *event);
    const char *const *written_keys; /* of the strings in an event that the model wrote */

    json_t *(*list_model)(const char *model);
} Dialect;

extern const Dialect dialect_anthropic;
extern const Dialect dialect_completions;
extern const Dialect dialect_responses;
extern const Dialect dialect_gemini;

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static inline void keep_only(json_t *object, const char *const *names)
{
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (object, next, key, value)
        if (!g_strv_contains(names, key))
            json_object_del(object, key);
}

/* False if the object has no such member. */
static inline bool rename_member(json_t *object, const char *from, const char *to)
{
    return json_object_set(object, to, json_object_get(object, from)) == 0 &&
           json_object_del(object, from) == 0;
}
