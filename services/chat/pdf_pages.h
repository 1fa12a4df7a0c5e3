/* pdf_pages.h - How many pages a PDF may have, without parsing it. No I/O. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* It errs on the high side. 0 if that cannot be told, as for an encrypted file. */
int64_t pdf_most_pages(const char *bytes, size_t length);
