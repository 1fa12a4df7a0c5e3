/* visibility.h - The one rule for who may see and use a record that can be shared. */
#pragma once

/* SQL that is true if the person may use the agent or provider with that alias. */
#define SQL_VISIBLE(alias, person)                                                                 \
    "(" alias ".owner_id = " person " OR " alias ".visibility = 'team')"
