#include "common/secret.h"

#include "common/error.h"

#include <sodium.h>

enum {
    KEY_BYTES = crypto_kdf_KEYBYTES,
    HASH_BYTES = crypto_generichash_BYTES,
    NONCE_BYTES = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES,
    TAG_BYTES = crypto_aead_xchacha20poly1305_ietf_ABYTES,
    URL_SAFE = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

static unsigned char sealing_key[KEY_BYTES];
static unsigned char deriving_key[KEY_BYTES];

bool secret_init(const char *master_key, GError **error)
{
    if (sodium_init() < 0)
        return fail(error, APP_ERROR_INTERNAL, "libsodium cannot start.");

    unsigned char key[KEY_BYTES];
    size_t length = 0;
    if (sodium_hex2bin(key, sizeof key, master_key, strlen(master_key), " \r\n", &length, NULL) <
            0 ||
        length != sizeof key)
        return fail(error, APP_ERROR_INVALID, "COVEY_MASTER_KEY must be 64 hexadecimal digits.");

    crypto_kdf_derive_from_key(sealing_key, KEY_BYTES, 1, "covey.v1", key);
    crypto_kdf_derive_from_key(deriving_key, KEY_BYTES, 2, "covey.v1", key);
    sodium_memzero(key, sizeof key);
    return true;
}

static char *encode(const unsigned char *bytes, size_t length)
{
    size_t size = sodium_base64_encoded_len(length, URL_SAFE);
    return sodium_bin2base64(g_malloc(size), size, bytes, length, URL_SAFE);
}

static char *digest(const char *text, const unsigned char *key)
{
    unsigned char hash[HASH_BYTES];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)text, strlen(text), key,
                       key ? KEY_BYTES : 0);
    return encode(hash, sizeof hash);
}

char *secret_new_token(const char *prefix)
{
    unsigned char random[KEY_BYTES];
    randombytes_buf(random, sizeof random);
    g_autofree char *encoded = encode(random, sizeof random);
    return g_strconcat(prefix, encoded, NULL);
}

char *secret_hash(const char *token)
{
    return digest(token, NULL);
}

char *secret_derive(const char *purpose)
{
    return digest(purpose, deriving_key);
}

bool secret_equal(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && sodium_memcmp(a, b, strlen(a)) == 0;
}

char *secret_seal(const char *text, const char *record_id)
{
    size_t size = NONCE_BYTES + strlen(text) + TAG_BYTES;
    g_autofree unsigned char *box = g_malloc(size);
    randombytes_buf(box, NONCE_BYTES);
    crypto_aead_xchacha20poly1305_ietf_encrypt(box + NONCE_BYTES, NULL, (const unsigned char *)text,
                                               strlen(text), (const unsigned char *)record_id,
                                               strlen(record_id), NULL, box, sealing_key);
    return g_base64_encode(box, size);
}

char *secret_open(const char *sealed, const char *record_id)
{
    size_t size = 0;
    g_autofree unsigned char *box = g_base64_decode(sealed, &size);
    if (size < NONCE_BYTES + TAG_BYTES)
        return NULL;

    g_autofree unsigned char *text = g_malloc0(size);
    if (crypto_aead_xchacha20poly1305_ietf_decrypt(
            text, NULL, NULL, box + NONCE_BYTES, size - NONCE_BYTES,
            (const unsigned char *)record_id, strlen(record_id), box, sealing_key) < 0)
        return NULL;
    return (char *)g_steal_pointer(&text);
}
