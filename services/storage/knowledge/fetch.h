/* fetch.h - Downloads a document from a public address. */
#pragma once

#include "common/cancel.h"

/* Start with a zeroed one. */
typedef struct {
    GBytes *content;
    char *name;
    char *content_type; /* these two are NULL for an upload */
    char *url;          /* where the redirects ended */
} Original;

void original_clear(Original *original);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, original_clear)

/* Blocks. A failure's message is for the person who gave the address. */
bool original_fetch(Original *original, const char *address, Cancel *cancel, GError **error);
