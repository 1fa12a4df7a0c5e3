/* digest.h - SHA-256 by OpenSSL, which uses the processor's instructions for it. */
#pragma once

#include <glib.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

typedef EVP_MD_CTX Digest;

static inline Digest *digest_new(void)
{
    Digest *digest = EVP_MD_CTX_new();
    if (!digest || !EVP_DigestInit_ex2(digest, EVP_sha256(), NULL))
        g_error("OpenSSL offers no SHA-256: check the providers in its openssl.cnf");
    return digest;
}

/* Leaves it ready for the next message. */
static inline void digest_take(Digest *digest, unsigned char sum[SHA256_DIGEST_LENGTH])
{
    EVP_DigestFinal_ex(digest, sum, NULL);
    EVP_DigestInit_ex2(digest, NULL, NULL);
}
