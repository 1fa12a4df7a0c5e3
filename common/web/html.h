/* html.h - Turns a page into text that a model can read: plain, with Markdown's headings, lists,
 * links and code fences. Scripts, styles and hidden elements are left out. */
#pragma once

#include <glib.h>

/* Links are made absolute against base, which may be NULL. Time and memory are linear in html: a
 * page that is extreme in its nesting, markup or length is cut short, with a note that says so.
 * Any thread may call it. Caller frees. */
char *html_to_text(const char *html, GUri *base);
