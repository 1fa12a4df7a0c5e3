/* address.h - Tells the public internet from everything else. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* False for loopback, private, link-local, multicast and other special-purpose addresses, also
 * when they are wrapped in IPv6, and for any other family. */
bool address_is_public(const struct sockaddr *address);

/* The same for a numeric address; false if text is not one. */
bool address_text_is_public(const char *text);
