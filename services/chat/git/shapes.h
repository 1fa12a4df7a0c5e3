/* shapes.h - The inputs that git's operations and tools share. */
#pragma once

#include "common/api/shape.h"

#define GIT_URL_FIELD "url", FIELD_LINE, .max = 500
#define GIT_BRANCH_FIELD "branch", FIELD_LINE, .max = 200

extern const Shape git_diff_input, git_paths_input, git_commit_input, git_switch_input,
    git_url_input;
