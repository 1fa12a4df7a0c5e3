/* visibility.h - The rules for who may see and use a record that can be shared. */
#pragma once

/* SQL that is true if the person may use the agent or provider with that alias. */
#define SQL_VISIBLE(alias, person)                                                                 \
    "(" alias ".owner_id = " person " OR " alias ".visibility = 'team')"

/* SQL that is true if `providers p` may be sent the chats of people other than its owner. A
 * member's may not: it could be a server of their own. */
#define SQL_TRUSTED_PROVIDER "(p.visibility = 'team' OR NOT p.public_only)"
