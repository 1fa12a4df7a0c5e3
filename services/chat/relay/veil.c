#include "services/chat/relay/veil.h"

enum { SHORTEST_SECRET = 16 };

size_t veil_apply(const char *key, GString *bytes)
{
    const size_t length = key ? strlen(key) : 0;
    if (length < SHORTEST_SECRET)
        return bytes->len;

    char *end = bytes->str + bytes->len;
    for (char *at = bytes->str; (at = memmem(at, (size_t)(end - at), key, length)); at += length)
        memset(at, '*', length);

    size_t held = MIN(length - 1, bytes->len);
    while (held > 0 && memcmp(end - held, key, held) != 0)
        held--;
    return bytes->len - held;
}
