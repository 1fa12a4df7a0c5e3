/* fastcgi.h - The records of a FastCGI response.
 *
 * libfcgi reads requests, but Covey frames its answers itself. libfcgi's writes block, leave in
 * pieces of 8 kB, and end in a wait for nginx to hang up.
 */
#pragma once

#include <glib.h>

/* Appends more of the response, whose head comes first. */
void fastcgi_add(GString *records, int request_id, const char *bytes, size_t length);

void fastcgi_end(GString *records, int request_id);
