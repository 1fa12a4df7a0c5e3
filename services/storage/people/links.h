/* links.h - The password_links table: invitations and password resets.
 *
 * A person has at most one link. It works once, until it expires, and only while whoever made it is
 * still an admin.
 */
#pragma once

#include "common/db/db.h"

/* Needs a transaction. */
void link_withdraw(Db *db, const char *user_id);

/* For the server's command line: prints a link that also removes a second factor. */
bool link_print(char **arguments, GError **error);
