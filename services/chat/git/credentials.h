/* credentials.h - The git_credentials table. No operation or tool returns a token. */
#pragma once

#include "common/db/db.h"
#include "common/id.h"

/* Start with a zeroed one, which stands for none. */
typedef struct {
    Id id;
    char *authorization; /* the value of that header */
    bool is_broad;       /* it covers other repositories too */
} GitCredential;

void git_credential_clear(GitCredential *credential);

/* Finds the narrowest of the person's that covers a clean address. Having none is no failure. */
bool git_credential_find(Db *db, const char *person_id, const char *url, GitCredential *found,
                         GError **error);
