/* symbols.h - The characters that Word stores as a font's name and a place in that font. */
#pragma once

#include <glib.h>

/* U+FFFD, which at least shows that something stood there, if it is not known. */
gunichar symbol_character(const char *font, const char *hex_code);
