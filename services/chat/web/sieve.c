#include "services/chat/web/sieve.h"

#include <stdint.h>

/* A Bloom filter of every run of four bytes, at most a quarter full. */
struct Sieve {
    guint n_hash_bits;
    uint8_t bits[];
};

typedef uint32_t Gram;

static size_t hash(const Sieve *sieve, const char *at)
{
    Gram gram = 0;
    memcpy(&gram, at, sizeof gram);
    return gram * UINT64_C(0x9E3779B97F4A7C15) >> (64 - sieve->n_hash_bits); /* Fibonacci hashing */
}

Sieve *sieve_new(const GString *bytes)
{
    guint n_hash_bits = g_bit_storage(bytes->len) + 2;
    Sieve *sieve = g_malloc0(sizeof *sieve + ((size_t)1 << n_hash_bits) / 8);
    sieve->n_hash_bits = n_hash_bits;
    for (size_t i = 0; i + sizeof(Gram) <= bytes->len; i++) {
        size_t bit = hash(sieve, bytes->str + i);
        sieve->bits[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
    return sieve;
}

bool sieve_may_hold(const Sieve *sieve, const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i + sizeof(Gram) <= length; i++) {
        size_t bit = hash(sieve, text + i);
        if (!(sieve->bits[bit / 8] & 1U << bit % 8))
            return false;
    }
    return true;
}
