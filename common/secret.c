#include "common/secret.h"

#include "common/error.h"
#include "common/json.h"

#include <sodium.h>

enum {
    KEY_BYTES = crypto_kdf_KEYBYTES,
    HASH_BYTES = crypto_generichash_BYTES,
    NONCE_BYTES = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES,
    TAG_BYTES = crypto_aead_xchacha20poly1305_ietf_ABYTES,
    URL_SAFE = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

typedef struct {
    unsigned char sealing[KEY_BYTES];
    unsigned char deriving[KEY_BYTES];
} Keys;

static Keys keys;

static bool expand(const char *master_key, Keys *expanded)
{
    unsigned char key[KEY_BYTES];
    size_t length = 0;
    if (sodium_init() < 0 ||
        sodium_hex2bin(key, sizeof key, master_key, strlen(master_key), " \r\n", &length, NULL) <
            0 ||
        length != sizeof key)
        return false;

    crypto_kdf_derive_from_key(expanded->sealing, KEY_BYTES, 1, "covey.v1", key);
    crypto_kdf_derive_from_key(expanded->deriving, KEY_BYTES, 2, "covey.v1", key);
    sodium_memzero(key, sizeof key);
    return true;
}

bool secret_init(const char *master_key, GError **error)
{
    return expand(master_key, &keys) ||
           fail(error, APP_ERROR_INVALID, "COVEY_MASTER_KEY must be 64 hexadecimal digits.");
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
    return digest(purpose, keys.deriving);
}

char *secret_new_key(void)
{
    unsigned char key[KEY_BYTES];
    randombytes_buf(key, sizeof key);
    return sodium_bin2hex(g_malloc(2 * sizeof key + 1), 2 * sizeof key + 1, key, sizeof key);
}

char *secret_key_check(const char *master_key)
{
    Keys its;
    return expand(master_key, &its) ? digest("key check", its.deriving) : NULL;
}

bool secret_equal(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && sodium_memcmp(a, b, strlen(a)) == 0;
}

static char *seal(const Keys *under, const char *text, const char *record_id)
{
    size_t size = NONCE_BYTES + strlen(text) + TAG_BYTES;
    g_autofree unsigned char *box = g_malloc(size);
    randombytes_buf(box, NONCE_BYTES);
    crypto_aead_xchacha20poly1305_ietf_encrypt(box + NONCE_BYTES, NULL, (const unsigned char *)text,
                                               strlen(text), (const unsigned char *)record_id,
                                               strlen(record_id), NULL, box, under->sealing);
    return g_base64_encode(box, size);
}

static char *unseal(const Keys *under, const char *sealed, const char *record_id)
{
    size_t size = 0;
    g_autofree unsigned char *box = g_base64_decode(sealed, &size);
    if (size < NONCE_BYTES + TAG_BYTES)
        return NULL;

    g_autofree unsigned char *text = g_malloc0(size);
    if (crypto_aead_xchacha20poly1305_ietf_decrypt(
            text, NULL, NULL, box + NONCE_BYTES, size - NONCE_BYTES,
            (const unsigned char *)record_id, strlen(record_id), box, under->sealing) < 0)
        return NULL;
    return (char *)g_steal_pointer(&text);
}

char *secret_seal(const char *text, const char *record_id)
{
    return seal(&keys, text, record_id);
}

char *secret_open(const char *sealed, const char *record_id)
{
    return unseal(&keys, sealed, record_id);
}

char *secret_seal_json(const json_t *value, const char *record_id)
{
    g_autofree char *text = json_format(value);
    return secret_seal(text, record_id);
}

json_t *secret_open_json(const char *sealed, const char *record_id)
{
    g_autofree char *text = sealed ? secret_open(sealed, record_id) : NULL;
    return text ? json_loads(text, 0, NULL) : NULL;
}

char *secret_reseal(const char *sealed, const char *record_id, const char *from, const char *to)
{
    Keys old;
    Keys new;
    if (!expand(from, &old) || !expand(to, &new))
        return NULL;
    g_autofree char *text = unseal(&old, sealed, record_id);
    return text ? seal(&new, text, record_id) : NULL;
}
