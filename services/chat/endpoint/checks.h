/* checks.h - What MCP's HTTP transport demands of a request before it is carried out. */
#pragma once

#include "common/api/request.h"

/* Refuses a web page that is not Covey's own. */
bool check_origin(const Request *request, GError **error);

/* The error, as a new response, if the message's version or headers are wrong; otherwise NULL. */
json_t *check_metadata(const Request *request);
