/* request.h - Checks a request that a model wrote, and puts secrets into it. */
#pragma once

#include "services/chat/web/keyring.h"

/* Any part but method may hold secrets, so none may be shown or logged. */
typedef struct {
    const char *method;
    GUri *url;
    GStrv headers; /* "Name: value" */
    GBytes *body;  /* may be NULL */
} WebRequest;

/* Fills a zeroed request from {method, url, headers?, body?}, and borrows the method. It is then
 * the caller's to clear whatever the result. */
bool web_request_build(WebRequest *request, const json_t *arguments, const Keyring *keyring,
                       GError **error);

void web_request_clear(WebRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebRequest, web_request_clear)
