/* login.h - The logins table: browsers that have shown a password. */
#pragma once

#include "common/api/request.h"

/* Logs the request's browser in as this person. */
bool login_begin(Request *request, const char *user_id, GError **error);

/* These log out the request's browser, or the caller's other browsers. Both need a transaction. */
void login_end(Request *request);
void login_end_others(Request *request);

bool login_sweep(Db *db, GError **error);
