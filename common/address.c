#include "common/address.h"

#include <arpa/inet.h>
#include <glib.h>
#include <stdint.h>

typedef struct {
    uint8_t prefix[16];
    int bits;
} Range;

/* From IANA's special-purpose address registries. */
static const Range special_v4[] = {
    { { 0 }, 8 },             /* this network */
    { { 10 }, 8 },            /* private */
    { { 100, 64 }, 10 },      /* carrier NAT */
    { { 127 }, 8 },           /* loopback */
    { { 169, 254 }, 16 },     /* link-local */
    { { 172, 16 }, 12 },      /* private */
    { { 192, 0, 0 }, 24 },    /* protocol assignments */
    { { 192, 0, 2 }, 24 },    /* documentation */
    { { 192, 88, 99 }, 24 },  /* 6to4 relays */
    { { 192, 168 }, 16 },     /* private */
    { { 198, 18 }, 15 },      /* benchmarking */
    { { 198, 51, 100 }, 24 }, /* documentation */
    { { 203, 0, 113 }, 24 },  /* documentation */
    { { 224 }, 3 },           /* multicast, reserved, broadcast */
};

static const Range global_v6 = { { 0x20 }, 3 };

static const Range special_v6[] = {
    { { 0x20, 0x01 }, 23 },             /* protocol assignments, Teredo among them */
    { { 0x20, 0x01, 0x0d, 0xb8 }, 32 }, /* documentation */
    { { 0x20, 0x02 }, 16 },             /* 6to4 */
    { { 0x3f, 0xff }, 20 },             /* documentation */
};

/* Addresses whose last four bytes are where the packet really goes. */
static const Range wrapping_v6[] = {
    { { [10] = 0xff, 0xff }, 96 },     /* IPv4-mapped */
    { { 0x00, 0x64, 0xff, 0x9b }, 96 } /* NAT64 */
};

static bool in_range(const uint8_t *bytes, const Range *range)
{
    int whole = range->bits / 8;
    int rest = range->bits % 8;
    return memcmp(bytes, range->prefix, (size_t)whole) == 0 &&
           (rest == 0 || (bytes[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static bool in_any(const uint8_t *bytes, const Range *ranges, size_t n_ranges)
{
    for (size_t i = 0; i < n_ranges; i++)
        if (in_range(bytes, &ranges[i]))
            return true;
    return false;
}

static bool v4_is_public(const uint8_t *bytes)
{
    return !in_any(bytes, special_v4, G_N_ELEMENTS(special_v4));
}

static bool v6_is_public(const uint8_t *bytes)
{
    if (in_any(bytes, wrapping_v6, G_N_ELEMENTS(wrapping_v6)))
        return v4_is_public(bytes + 12);
    return in_range(bytes, &global_v6) && !in_any(bytes, special_v6, G_N_ELEMENTS(special_v6));
}

bool address_is_public(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return v4_is_public((const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family == AF_INET6)
        return v6_is_public(((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr);
    return false;
}

bool address_text_is_public(const char *text)
{
    uint8_t bytes[16];
    if (inet_pton(AF_INET, text, bytes) == 1)
        return v4_is_public(bytes);
    return inet_pton(AF_INET6, text, bytes) == 1 && v6_is_public(bytes);
}
