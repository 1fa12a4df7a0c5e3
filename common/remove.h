/* remove.h - Deletes a tree of files that an agent has made. */
#pragma once

#include "common/error.h"

/* Follows no links, and copes with any depth and any modes. It is fine if name is not there. */
bool remove_tree(const char *folder, const char *name, GError **error);
