/* operations.h - The operations on workflows, and the shapes that they share. */
#pragma once

#include "common/api/operation.h"

extern const Operation workflow_operations[];
extern const Operation workflow_template_operations[];
extern const Operation workflow_run_operations[];
extern const Operation workflow_approval_operations[];

extern const Shape outline_shape;
#define OUTLINE_FIELD                                                                              \
    "outline", FIELD_RECORD, .shape = &outline_shape, .list = true,                                \
                             .about = "Its steps, in the order of writing."
#define DEFINITION_FIELD "definition", FIELD_TEXT, .about = "Its name and steps, in YAML or JSON."
