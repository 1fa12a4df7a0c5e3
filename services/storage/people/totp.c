#include "services/storage/people/totp.h"

#include "common/secret.h"

#include <liboath/oath.h>
#include <sodium.h>

enum { DIGITS = 6, STEP_SECONDS = 30, NEIGHBOURS = 1, SECRET_CHARS = 32, RECOVERY_CHARS = 16 };

static char *random_base32(size_t length)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
    char *text = g_malloc0(length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[randombytes_uniform(sizeof alphabet - 1)];
    return text;
}

/* People copy the spaces and dashes that a code is shown with, in either case. */
static char *bare(const char *typed)
{
    GString *code = g_string_new(NULL);
    for (; *typed; typed++)
        if (g_ascii_isalnum(*typed))
            g_string_append_c(code, g_ascii_toupper(*typed));
    return g_string_free(code, false);
}

char *totp_new_secret(void)
{
    return random_base32(SECRET_CHARS);
}

char *totp_uri(const char *secret, const char *email)
{
    g_autofree char *account = g_uri_escape_string(email, NULL, false);
    return g_strdup_printf("otpauth://totp/Covey:%s?secret=%s&issuer=Covey", account, secret);
}

static void *start_liboath(void *data G_GNUC_UNUSED)
{
    oath_init();
    return NULL;
}

int64_t totp_step(const char *secret, const char *typed, int64_t unix_seconds)
{
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_liboath, NULL);

    g_autofree char *code = bare(typed);
    g_autofree char *key = NULL;
    size_t key_size = 0;
    uint64_t step = 0;

    /* liboath takes the number of digits from the code. */
    if (strlen(code) != DIGITS ||
        oath_base32_decode(secret, strlen(secret), &key, &key_size) != OATH_OK ||
        oath_totp_validate3(key, key_size, unix_seconds, STEP_SECONDS, 0, NEIGHBOURS, NULL, &step,
                            code) < 0)
        return 0;
    return (int64_t)step;
}

char *totp_new_recovery_code(void)
{
    g_autofree char *code = random_base32(RECOVERY_CHARS);
    return g_strdup_printf("%.4s-%.4s-%.4s-%.4s", code, code + 4, code + 8, code + 12);
}

char *totp_recovery_hash(const char *typed)
{
    g_autofree char *code = bare(typed);
    return secret_hash(code);
}
