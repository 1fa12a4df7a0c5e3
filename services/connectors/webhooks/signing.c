#include "services/connectors/webhooks/signing.h"

#include "common/secret.h"
#include "services/connectors/freshness.h"

#include <sodium.h>

#define SECRET_PREFIX "whsec_"

/* The bounds on a key are those of Standard Webhooks. */
enum { MIN_KEY_BYTES = 24, NEW_KEY_BYTES = 32, MAX_KEY_BYTES = 64 };

enum { MIN_GITHUB_SECRET_CHARS = 16 };

/* GitHub's key is the secret as it is typed, and the standard's is what that encodes. NULL if it
 * encodes none. */
static GBytes *key_of(Scheme scheme, const char *secret)
{
    if (scheme == SCHEME_GITHUB)
        return g_bytes_new(secret, strlen(secret));

    if (g_str_has_prefix(secret, SECRET_PREFIX))
        secret += strlen(SECRET_PREFIX);
    unsigned char key[MAX_KEY_BYTES];
    size_t length = 0;
    bool is_key = sodium_base642bin(key, sizeof key, secret, strlen(secret), "=", &length, NULL,
                                    sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0;
    return is_key && length >= MIN_KEY_BYTES ? g_bytes_new(key, length) : NULL;
}

static char *make_secret(void)
{
    unsigned char key[NEW_KEY_BYTES];
    randombytes_buf(key, sizeof key);
    g_autofree char *encoded = g_base64_encode(key, sizeof key);
    return g_strconcat(SECRET_PREFIX, encoded, NULL);
}

json_t *signing_new_secrets(Scheme scheme, const char *given, GError **error)
{
    g_autofree char *secret = given ? g_strstrip(g_strdup(given)) : make_secret();
    g_autoptr(GBytes) key = key_of(scheme, secret);
    if (!key)
        return fail_null(error, APP_ERROR_INVALID,
                         "secret must be " SECRET_PREFIX
                         " and the base64 of %d to %d bytes. Leave it out to have one made.",
                         MIN_KEY_BYTES, MAX_KEY_BYTES);
    if (g_utf8_strlen(secret, -1) < MIN_GITHUB_SECRET_CHARS)
        return fail_null(error, APP_ERROR_INVALID,
                         "secret must have at least %d characters. Leave it out to have one made.",
                         MIN_GITHUB_SECRET_CHARS);
    return json_pack("{s:s}", "secret", secret);
}

void signing_keep_old(json_t *secrets, const json_t *replaced, int64_t until)
{
    json_object_set(secrets, "old_secret", json_object_get(replaced, "secret"));
    json_object_set_new(secrets, "old_until", json_integer(until));
}

static void add_bytes(crypto_auth_hmacsha256_state *state, GBytes *bytes)
{
    crypto_auth_hmacsha256_update(state, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static char *sign(Scheme scheme, const char *secret, const SignedRequest *request)
{
    g_autoptr(GBytes) key = key_of(scheme, secret);
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, g_bytes_get_data(key, NULL), g_bytes_get_size(key));
    if (scheme == SCHEME_STANDARD) {
        g_autofree char *head = g_strconcat(request->id, ".", request->timestamp, ".", NULL);
        crypto_auth_hmacsha256_update(&state, (const void *)head, strlen(head));
    }
    add_bytes(&state, request->body);
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_final(&state, mac);

    char text[2 * sizeof mac + 1];
    if (scheme == SCHEME_GITHUB)
        return g_strconcat("sha256=", sodium_bin2hex(text, sizeof text, mac, sizeof mac), NULL);
    sodium_bin2base64(text, sizeof text, mac, sizeof mac, sodium_base64_VARIANT_ORIGINAL);
    return g_strconcat("v1,", text, NULL);
}

char *signing_sign(Scheme scheme, const json_t *secrets, const SignedRequest *request, int64_t now)
{
    const char *old_secret = json_get_text(secrets, "old_secret");
    g_autofree char *current = sign(scheme, json_get_text(secrets, "secret"), request);
    g_autofree char *old = old_secret && now < json_get_int(secrets, "old_until")
                               ? sign(scheme, old_secret, request)
                               : NULL;
    return g_strjoin(" ", current, old, NULL);
}

static bool have_one_in_common(const char *signatures, const char *others)
{
    g_auto(GStrv) ours = g_strsplit(signatures, " ", -1);
    g_auto(GStrv) theirs = g_strsplit(others, " ", -1);
    for (char **our = ours; *our; our++)
        for (char **their = theirs; *their; their++)
            if (secret_equal(*our, *their))
                return true;
    return false;
}

static bool check_headers(Scheme scheme, const SignedRequest *request, int64_t now, GError **error)
{
    if (scheme == SCHEME_GITHUB)
        return *request->signature ||
               fail(error, APP_ERROR_UNAUTHENTICATED,
                    "X-Hub-Signature-256 is missing. Give the sender this webhook's secret.");

    if (!*request->id || !*request->timestamp || !*request->signature)
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "This needs the headers webhook-id, webhook-timestamp and webhook-signature.");
    return is_fresh(request->timestamp, now) ||
           fail(error, APP_ERROR_UNAUTHENTICATED,
                "webhook-timestamp must be a Unix time, in seconds, within %d minutes of now.",
                MAX_SKEW_SECONDS / 60);
}

bool signing_check(Scheme scheme, const json_t *secrets, const SignedRequest *request, int64_t now,
                   GError **error)
{
    if (!check_headers(scheme, request, now, error))
        return false;
    g_autofree char *expected = signing_sign(scheme, secrets, request, now);
    return have_one_in_common(expected, request->signature) ||
           fail(
               error, APP_ERROR_UNAUTHENTICATED,
               "The signature is wrong. Check the secret, and that the body is sent as it was signed.");
}
