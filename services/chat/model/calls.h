/* calls.h - Earlier tool calls, as a provider will take them back, whichever model made them.
 *
 * The same call always gives the same bytes, so prompt caches hold. All return new references.
 */
#pragma once

#include "common/json.h"

typedef enum {
    IDS_ANY,   /* up to 40 characters, as with OpenAI */
    IDS_PLAIN, /* and only letters, digits, "_" and "-", as with Anthropic */
    IDS_NINE,  /* nine letters or digits, as with Mistral */
} IdRule;

/* The id if it keeps the rule, otherwise one that is derived from it. */
json_t *call_id(const char *id, IdRule rule);

/* The call's name, which the model may have made up, in the characters that all providers allow. */
json_t *call_name(const json_t *call);

/* The call's arguments as an object, or as the text of one. What was sent in place of an object is
 * wrapped in one, so that the model can see its mistake. */
json_t *call_arguments(const json_t *call);
json_t *call_arguments_text(const json_t *call);
