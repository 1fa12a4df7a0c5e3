/* archive.h - Opens a tar or zip that a person has given. */
#pragma once

#include "common/bundle/bundle.h"

/* File names are read in the locale's encoding, which must be UTF-8. */
Bundle *archive_to_bundle(GBytes *archive, GError **error);

/* From standard input to a packed bundle, or a complaint and status 1. */
int archive_main(void);
