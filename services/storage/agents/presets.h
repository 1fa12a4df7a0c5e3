/* presets.h - Presets as the API shows them. */
#pragma once

#include "common/json.h"
#include "common/preset.h"

/* A new array of the preset's models, as records. */
json_t *presets_models(const Preset *preset);

/* Adds to a model's record the fields that it leaves out and the preset knows. */
void presets_complete_model(const Preset *preset, json_t *model);
