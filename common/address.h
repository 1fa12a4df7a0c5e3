/* address.h - Tells the public internet from everything else. */
#pragma once

#include <glib.h>
#include <ifaddrs.h>
#include <stdbool.h>
#include <sys/socket.h>

/* False for loopback, private, link-local, multicast and other special-purpose addresses, also
 * when they are wrapped in IPv6, and for text that is no numeric address. */
bool address_text_is_public(const char *text);

/* True if a URL's host plainly names this machine. Nothing is looked up. */
bool address_host_is_loopback(const char *host);

/* True if one of the interfaces has this address, or the one that it wraps. */
bool address_text_is_among(const char *text, const struct ifaddrs *interfaces);

/* Call once, before any thread starts, with the operator's exceptions: ADDRESS:PORT or
 * [ADDRESS]:PORT, between commas or spaces. */
bool address_permit(const char *list, GError **error);

/* Public and not this machine's own, or one of those exceptions. */
bool address_is_permitted(const struct sockaddr *address);
bool address_text_is_permitted(const char *text, int port);

/* One of those exceptions. */
bool address_is_excepted(const struct sockaddr *address);
