/* url.h - Web addresses from people, models and pages.
 *
 * What is sent is always rebuilt from the parts that were checked, so the HTTP client cannot read
 * another host into it. Callers free every result.
 */
#pragma once

#include "common/error.h"

enum { URL_MAX_BYTES = 8000 };

/* Any address, read as leniently as a browser would, or NULL. base, which may be NULL, resolves a
 * relative one. */
GUri *url_resolve(const char *text, GUri *base);

/* The same for an address to send to: http or https, a plain host and no password. Anything else
 * is APP_ERROR_INVALID, whose message never quotes text. The path and query keep their escapes,
 * and the fragment is dropped. */
GUri *url_parse(const char *text, GUri *base, GError **error);

/* The address in ASCII, ready to send. */
char *url_format(GUri *url);

/* Scheme, host and port in their shortest form, which leaves out https:// and the usual port.
 * Equal origins give equal text. */
char *url_origin(GUri *url);

/* Whether its host is localhost, 127.0.0.1 or [::1]. */
bool url_is_loopback(GUri *url);

/* Reads an origin as url_origin() writes it or a person types it. */
GUri *url_parse_origin(const char *text, GError **error);

/* The same as scheme://host[:port], which a path can follow; NULL if it is no origin. */
char *url_clean_origin(const char *text);
