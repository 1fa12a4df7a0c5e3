#include "common/media.h"

#include <glib.h>
#include <stdbool.h>

/* '?' stands for any byte. */
static const struct {
    const char *signature;
    const char *media_type;
} formats[] = {
    { "\x89PNG\r\n\x1a\n", "image/png" },
    { "\xff\xd8\xff", "image/jpeg" },
    { "GIF87a", "image/gif" },
    { "GIF89a", "image/gif" },
    { "RIFF????WEBP", "image/webp" },
    { "%PDF-", MEDIA_PDF },
};

static bool starts_with(const char *bytes, size_t size, const char *signature)
{
    for (size_t i = 0; signature[i]; i++)
        if (i == size || (signature[i] != '?' && signature[i] != bytes[i]))
            return false;
    return true;
}

const char *media_recognise(const char *bytes, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (starts_with(bytes, size, formats[i].signature))
            return formats[i].media_type;
    return NULL;
}
