/* head.h - Reads the head of a request to the proxy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HEAD_END "\r\n\r\n"

/* Start with a zeroed one. */
typedef struct {
    char *host; /* a name or a numeric address, in printable ASCII */
    int port;
    GString *forward; /* the head to send to that host, or NULL for a tunnel */
} Head;

void head_clear(Head *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Head, head_clear)

/* Takes CONNECT, or any method with an http:// address. The bytes stop short of HEAD_END. */
bool head_parse(const char *bytes, size_t length, Head *head, GError **error);
