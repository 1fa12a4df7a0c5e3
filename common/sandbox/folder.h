/* folder.h - Names the files that a command or file tool works on. */
#pragma once

#include "common/id.h"

typedef struct {
    Id id; /* a project's, or a person's for their own folder */
} Folder;
