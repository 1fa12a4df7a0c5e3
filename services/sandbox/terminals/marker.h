/* marker.h - Looks in a program's clean text for the word with which it says that it has finished.
 *
 * The word must stand alone on a line, apart from bullets, borders and full stops. An echo of what
 * was sent can put it there too, by wrapping, so it does not count where it follows the same
 * letters as it does in what was sent.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Marker Marker;

/* Fails with APP_ERROR_INVALID if the word could not be told from its echo in sent. */
Marker *marker_new(const char *word, const char *sent, GError **error);

/* Takes text that is cut between any characters. True if this piece completes the word's line. */
bool marker_scan(Marker *marker, const char *text);

void marker_free(Marker *marker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marker, marker_free)
