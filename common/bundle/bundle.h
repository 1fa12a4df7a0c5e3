/* bundle.h - A checked set of small files, such as a skill or an extension.
 *
 * It holds only plain files, under relative paths that stay inside it, so it is safe to write to a
 * disk. Bad input is APP_ERROR_INVALID, or APP_ERROR_TOO_LARGE past a limit.
 */
#pragma once

#include "common/error.h"

enum {
    BUNDLE_MAX_FILES = 5000,
    BUNDLE_MAX_MIB = 32,
    BUNDLE_MAX_BYTES = BUNDLE_MAX_MIB * 1024 * 1024,
};

/* How bundle_pack()'s result begins. */
#define BUNDLE_MAGIC "{\"files\":["

typedef struct {
    char *path;
    GBytes *content;
    bool executable;
} BundleFile;

typedef struct {
    GPtrArray *files; /* of BundleFile; in the order of their paths after bundle_finish() */
    size_t n_bytes;
} Bundle;

/* SHA-256 of a packed bundle, in hexadecimal. */
typedef struct {
    char text[65];
} BundleDigest;

Bundle *bundle_new(void);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* The path in its one spelling, which for the top folder is "". Caller frees. */
char *bundle_clean_path(const char *path, GError **error);

/* True for a name that tools leave behind, such as .git and __MACOSX. */
bool bundle_is_clutter(const char *name);

/* Fails if there is no room for another file of this size. */
bool bundle_check_room(const Bundle *bundle, size_t size, GError **error);

/* Clutter is left out. A script that begins with #! becomes executable and loses any CRLF, since
 * browsers and Windows would otherwise spoil it. */
bool bundle_add(Bundle *bundle, const char *path, GBytes *content, bool executable, GError **error);

/* Call after adding, and before anything below. Fails if two paths clash. */
bool bundle_finish(Bundle *bundle, GError **error);

static inline const BundleFile *bundle_file(const Bundle *bundle, size_t index)
{
    return bundle->files->pdata[index];
}

/* NULL if there is none. */
const BundleFile *bundle_find(const Bundle *bundle, const char *path);

void bundle_remove(Bundle *bundle, const char *path);

/* A new bundle of what is below a folder, given as a clean path. It may be empty. */
Bundle *bundle_folder(const Bundle *bundle, const char *folder);

/* A new bundle without the one folder, if there is one, that an archive has put all files in. */
Bundle *bundle_unwrap(const Bundle *bundle);

/* A line of JSON, {files: [{path, size, executable}]}, and then the files' bytes. Equal bundles
 * give equal bytes. */
GBytes *bundle_pack(const Bundle *bundle);
Bundle *bundle_unpack(GBytes *packed, GError **error);

BundleDigest bundle_digest(GBytes *packed);
