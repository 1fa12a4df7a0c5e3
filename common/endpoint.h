/* endpoint.h - Works out where a provider is and which key to use, from input or from its row. */
#pragma once

#include "common/api/operation.h"
#include "common/preset.h"

/* The input that endpoint_from_input() reads, beside `kind`. */
#define ENDPOINT_FIELDS                                                                            \
    { "base_url", FIELD_TEXT, .optional = true, .max = 2000,                                       \
      .about = "The provider's address, if it is not the preset's." },                             \
        { "api_key",                                                                               \
          FIELD_SECRET,                                                                            \
          .optional = true,                                                                        \
          .nullable = true,                                                                        \
          .max = 4000,                                                                             \
          .about = "Stored encrypted, and never shown again. In a change, null removes it." },     \
    {                                                                                              \
        "use_env_key", FIELD_BOOLEAN,                                                              \
            .optional = true,                                                                      \
            .about = "Use the key in the server's environment (admins, at the preset's address)."  \
    }

/* The columns that endpoint_from_row() reads, from `providers p`. */
#define ENDPOINT_COLUMNS "p.id AS provider_id, p.kind, p.base_url, p.sealed_key, p.public_only"

/* The record of one of a provider's models. */
extern const Shape model_shape;
json_t *model_record(const PresetModel *model);

/* Both fill a zeroed endpoint, which is then the caller's to clear whatever the result. */
bool endpoint_from_input(Endpoint *endpoint, const json_t *input, Access caller, GError **error);
bool endpoint_from_row(Endpoint *endpoint, const PGresult *rows, int row, GError **error);

/* A typed address or key, tidied and checked. Caller frees. */
char *endpoint_clean_url(const char *given, GError **error);
char *endpoint_clean_key(const char *given, GError **error);

void endpoint_clear(Endpoint *endpoint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Endpoint, endpoint_clear)

/* The key that the server's environment holds for this preset, or NULL. */
const char *endpoint_env_key(const Preset *preset);
