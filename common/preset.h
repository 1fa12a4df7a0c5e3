/* preset.h - The kinds of model provider that Covey knows, as data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FORMAT_CHAT,      /* OpenAI Chat Completions */
    FORMAT_RESPONSES, /* OpenAI Responses */
    FORMAT_ANTHROPIC, /* Anthropic Messages */
    FORMAT_SCRIPTED,  /* built in; makes no request */
    FORMAT_LOGIN,     /* none: a coding agent calls its maker itself, and the key is its login */
} WireFormat;

#define PRICE_UNKNOWN (-1.0)

/* How a model is told how hard to think. */
typedef enum {
    THINKING_UNKNOWN,
    THINKING_EFFORT, /* by a level: low, medium or high */
    THINKING_BUDGET, /* by a number of tokens */
} Thinking;

/* Prices are US dollars for a million tokens, or PRICE_UNKNOWN. An unknown size is 0. */
typedef struct {
    const char *id;
    int context_tokens;
    int max_output_tokens;
    double input_price;
    double output_price;
    double cached_price; /* for input read from the provider's cache */
    Thinking thinking;
} PresetModel;

#define UNPRICED_MODEL(id)                                                                         \
    {                                                                                              \
        id, 0, 0, PRICE_UNKNOWN, PRICE_UNKNOWN, PRICE_UNKNOWN, THINKING_UNKNOWN                    \
    }

/* Where a provider departs from its format. */
typedef enum {
    QUIRK_NO_STREAM_OPTIONS = 1 << 0,    /* it reports usage unasked, and refuses unknown fields */
    QUIRK_CLAUDE_CACHE = 1 << 1,         /* it caches prompts for anthropic/ models only if asked */
    QUIRK_LISTS_RESOURCE_NAMES = 1 << 2, /* its list of models puts "models/" before each id */
    QUIRK_STRICT_CALLS = 1 << 3,   /* ids have nine characters; only the model follows a result */
    QUIRK_SIGNED_CALLS = 1 << 4,   /* each step's first call needs a thought signature */
    QUIRK_REASONED_CALLS = 1 << 5, /* with tools, each reply needs its reasoning_content */
    QUIRK_PLAIN_SCHEMAS = 1 << 6,  /* it knows only part of JSON Schema */
    QUIRK_SPEAKS_GEMINI = 1 << 7,  /* less its /openai, its address takes Gemini's own format */
    QUIRK_THINKS_PAST_LIMIT = 1 << 8, /* the output limit does not cover reasoning */
    QUIRK_SPEAKS_OLLAMA = 1 << 9,     /* less its /v1, its address takes Ollama's own format */
    QUIRK_DOCUMENT_URLS = 1 << 10,  /* a PDF is a document_url part; a file part needs an upload */
    QUIRK_PDFS_AS_IMAGES = 1 << 11, /* a PDF is an image_url part; a file part is refused */
    QUIRK_CUTS_PROMPTS = 1 << 12,   /* unless told not to, it drops what overflows a small window */
    QUIRK_AUTO_CACHE = 1 << 13,    /* it caches Claude's prompts only if asked, in Requesty's way */
    QUIRK_LISTS_TERSELY = 1 << 14, /* its list of models has sizes and prices only if asked */
} Quirk;

/* Where a provider's list of models gives prices, as dotted paths into each entry. */
typedef struct {
    const char *input;
    const char *output;
    const char *cached;
    double per_tokens;    /* how many tokens the prices are for */
    bool zero_is_unknown; /* it writes 0 for a model that it does not sell by the token */
} ListedPrices;

typedef struct {
    const char *kind;
    const char *label;
    const char *hint; /* a sentence for someone choosing a provider */
    WireFormat format;
    const char *base_url;     /* NULL if the person must give one, or none is used */
    const char *key_url;      /* where keys are issued; NULL if none is needed */
    const char *key_variable; /* the environment variable that usually holds a key, or NULL */
    bool local;               /* runs on the team's own machines: a model without a price is free */
    const PresetModel *models; /* the default first, up to one without an id; may be NULL */
    unsigned quirks;
    const ListedPrices *listed_prices; /* NULL if its list has none */
} Preset;

extern const Preset presets[];
extern const size_t n_presets;

/* Whether Covey makes requests to it. */
static inline bool preset_is_called(const Preset *preset)
{
    return preset->format != FORMAT_SCRIPTED && preset->format != FORMAT_LOGIN;
}

/* NULL if there is no such kind. */
const Preset *preset_find(const char *kind);

/* Finds a model by its id, or by that of a dated snapshot of it. NULL if the preset has none. */
const PresetModel *preset_find_model(const Preset *preset, const char *id);

/* Where a provider is and how to be let in. Its strings belong to whoever filled it. */
typedef struct {
    const Preset *preset;
    char *base_url; /* without a final slash; NULL if no request is made */
    char *api_key;  /* NULL if there is none */
    bool public_only;
} Endpoint;
