/* shapes.h - Backends as the API takes and shows them. */
#pragma once

#include "common/api/shape.h"

/* The settings of all kinds. They are fields of the next two, so that each is a flag in the CLI. */
extern const Shape backend_settings_input;

extern const Shape backend_input, backend_change, backend_deletion;
extern const Shape backend_shape, backend_check_shape, backend_kind_shape;
