#include "common/address.h"

#include "common/error.h"

#include <arpa/inet.h>
#include <glib.h>
#include <stdint.h>

typedef struct {
    uint8_t prefix[16];
    int bits;
} Range;

/* From IANA's special-purpose address registries, but for Azure's. */
static const Range special_v4[] = {
    { { 0 }, 8 },                 /* this network */
    { { 10 }, 8 },                /* private */
    { { 100, 64 }, 10 },          /* carrier NAT */
    { { 127 }, 8 },               /* loopback */
    { { 168, 63, 129, 16 }, 32 }, /* Azure's host agent */
    { { 169, 254 }, 16 },         /* link-local */
    { { 172, 16 }, 12 },          /* private */
    { { 192, 0, 0 }, 24 },        /* protocol assignments */
    { { 192, 0, 2 }, 24 },        /* documentation */
    { { 192, 88, 99 }, 24 },      /* 6to4 relays */
    { { 192, 168 }, 16 },         /* private */
    { { 198, 18 }, 15 },          /* benchmarking */
    { { 198, 51, 100 }, 24 },     /* documentation */
    { { 203, 0, 113 }, 24 },      /* documentation */
    { { 224 }, 3 },               /* multicast, reserved, broadcast */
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

bool address_text_is_public(const char *text)
{
    uint8_t bytes[16];
    if (inet_pton(AF_INET, text, bytes) == 1)
        return v4_is_public(bytes);
    return inet_pton(AF_INET6, text, bytes) == 1 && v6_is_public(bytes);
}

bool address_host_is_loopback(const char *host)
{
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

static bool is_same(const struct sockaddr *address, const uint8_t *bytes, bool is_v4)
{
    if (!address || address->sa_family != (is_v4 ? AF_INET : AF_INET6))
        return false;
    return is_v4 ? memcmp(&((const struct sockaddr_in *)address)->sin_addr, bytes, 4) == 0
                 : memcmp(&((const struct sockaddr_in6 *)address)->sin6_addr, bytes, 16) == 0;
}

bool address_text_is_among(const char *text, const struct ifaddrs *interfaces)
{
    uint8_t bytes[16];
    bool is_v4 = inet_pton(AF_INET, text, bytes) == 1;
    if (!is_v4 && inet_pton(AF_INET6, text, bytes) != 1)
        return false;
    bool wraps = !is_v4 && in_any(bytes, wrapping_v6, G_N_ELEMENTS(wrapping_v6));

    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next)
        if (is_same(interface->ifa_addr, wraps ? bytes + 12 : bytes, is_v4 || wraps))
            return true;
    return false;
}

/* Asks each time, since a machine's addresses change. */
static bool is_another_machine(const char *text)
{
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) < 0)
        return false;
    bool is_ours = address_text_is_among(text, interfaces);
    freeifaddrs(interfaces);
    return !is_ours;
}

static GHashTable *exceptions; /* "address port", the address as inet_ntop() writes it */

static bool add_exception(const char *entry)
{
    g_autofree char *url = g_strconcat("tcp://", entry, NULL);
    g_autofree char *host = NULL;
    int port = -1;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || port <= 0 ||
        strchr(entry, '/'))
        return false;

    int family = strchr(host, ':') ? AF_INET6 : AF_INET;
    uint8_t bytes[16];
    char text[INET6_ADDRSTRLEN];
    if (inet_pton(family, host, bytes) != 1)
        return false;
    g_hash_table_add(exceptions,
                     g_strdup_printf("%s %d", inet_ntop(family, bytes, text, sizeof text), port));
    return true;
}

bool address_permit(const char *list, GError **error)
{
    g_clear_pointer(&exceptions, g_hash_table_unref);
    exceptions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) entries = g_strsplit_set(list, ", ", -1);
    for (char **entry = entries; *entry; entry++)
        if (**entry && !add_exception(*entry))
            return fail(
                error, APP_ERROR_INVALID,
                "COVEY_ALLOW_ADDRESSES must list numeric addresses with ports, such as 10.0.0.5:443.");
    return true;
}

static bool is_excepted(const char *text, int port)
{
    g_autofree char *key = g_strdup_printf("%s %d", text, port);
    return exceptions && g_hash_table_contains(exceptions, key);
}

bool address_text_is_permitted(const char *text, int port)
{
    return is_excepted(text, port) || (address_text_is_public(text) && is_another_machine(text));
}

static bool passes(const struct sockaddr *address, bool (*test)(const char *text, int port))
{
    char text[INET6_ADDRSTRLEN];
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)address;
    const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)address;
    bool is_v4 = address->sa_family == AF_INET;
    return inet_ntop(address->sa_family, is_v4 ? (const void *)&v4->sin_addr : &v6->sin6_addr, text,
                     sizeof text) &&
           test(text, ntohs(is_v4 ? v4->sin_port : v6->sin6_port));
}

bool address_is_permitted(const struct sockaddr *address)
{
    return passes(address, address_text_is_permitted);
}

bool address_is_excepted(const struct sockaddr *address)
{
    return passes(address, is_excepted);
}
