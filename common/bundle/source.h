/* source.h - Makes bundles from what people give, which is opened only in the sandbox.
 *
 * These calls block for up to a few minutes, so make them outside any transaction.
 */
#pragma once

#include "common/bundle/bundle.h"
#include "common/id.h"

/* From a zip, a tar (plain, gzip, bzip2, xz or zstd), or a folder as bundle_pack() gives it. */
Bundle *bundle_from_upload(const Id *person, GBytes *upload, GError **error);

typedef struct {
    const char *url;    /* http or https; it is reached through the address filter */
    const char *commit; /* its whole hash */
    const char *path;   /* a folder in it, or NULL */
    const char *marker; /* only folders that have a file of this name, in any case, are taken */
} GitSource;

Bundle *bundle_from_git(const Id *person, const GitSource *source, GError **error);
