/* content.h - What comes from the web, as text for a model. Callers free every result. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* "text/html" from "Text/HTML; charset=utf-8"; "" from NULL. */
char *content_media_type(const char *content_type);

bool content_is_html(const char *content_type);

/* The body as text, read in the charset that it or content_type declares, and otherwise as UTF-8.
 * NULL if it is not text, as an image is not. */
char *content_decode(const GString *body, const char *content_type);
