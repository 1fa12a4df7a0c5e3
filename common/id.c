#include "common/id.h"

#include <glib.h>
#include <inttypes.h>
#include <sodium.h>

Id id_new(void)
{
    uint64_t now = (uint64_t)g_get_real_time();
    uint64_t milliseconds = now / 1000;
    uint64_t fraction = now % 1000 * 4096 / 1000; /* RFC 9562, 6.2, method 3 */
    uint64_t random = 0;
    randombytes_buf(&random, sizeof random);

    Id id;
    g_snprintf(id.text, sizeof id.text,
               "%08" PRIx64 "-%04" PRIx64 "-7%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
               milliseconds >> 16, milliseconds & 0xffff, fraction, 0x8000 | random >> 50,
               random & 0xffffffffffff);
    return id;
}

Id id_from(const char *text)
{
    Id id = { 0 };
    for (size_t i = 0; i < sizeof id.text - 1 && text[i]; i++)
        id.text[i] = g_ascii_tolower(text[i]);
    return id;
}

bool id_is_key(const char *text)
{
    size_t n_letters = 0;
    while (g_ascii_isalpha(text[n_letters]))
        n_letters++;
    if (n_letters == 0 || n_letters > MAX_KEY_LETTERS || text[n_letters] != '-')
        return false;
    const char *number = text + n_letters + 1;
    size_t n_digits = strspn(number, "0123456789");
    return n_digits > 0 && n_digits <= MAX_KEY_DIGITS && !number[n_digits];
}
