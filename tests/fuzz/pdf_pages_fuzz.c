/* Any bytes get a count of pages, or 0. */
#include "services/chat/pdf_pages.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_assert_cmpint(pdf_most_pages((const char *)bytes, length), >=, 0);
    return 0;
}
