/* media.h - Tells a file's format from its first bytes, whatever it is called. */
#pragma once

#include <stddef.h>

#define MEDIA_PDF "application/pdf"

/* MEDIA_PDF or the type of an image that all the large providers take; otherwise NULL. */
const char *media_recognise(const char *bytes, size_t size);
