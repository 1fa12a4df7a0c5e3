/* client.h - Talks to one of the proxy's clients. Every wait ends when the proxy is closed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int fd;        /* does not block */
    int closed_fd; /* readable once the proxy is closed */
} ProxyClient;

/* Waits for poll()'s events on a descriptor. */
bool client_await(int fd, short events, int closed_fd, int patience_ms);

/* Appends what the socket holds now. Returns as recv() does. */
ssize_t client_receive(int fd, GString *out);

/* Waits for more bytes and appends them. False if none will come. */
bool client_read(const ProxyClient *client, GString *out, int patience_ms);

bool client_write(const ProxyClient *client, const char *bytes, size_t length);
