/* users.h - The users table. */
#pragma once

#include "common/api/operation.h"

#define USER_COLUMNS "id, email, name, role, created_at"

#define EMAIL_FIELD                                                                                \
    {                                                                                              \
        "email", FIELD_EMAIL, .max = 254, .about = "The address to log in with."                   \
    }
#define NAME_FIELD                                                                                 \
    {                                                                                              \
        "name", FIELD_LINE, .max = 100, .about = "What to call the person."                        \
    }
#define NEW_PASSWORD_FIELD(field)                                                                  \
    {                                                                                              \
        field, FIELD_SECRET, .min = 8, .max = 1000, .about = "At least 8 characters."              \
    }

extern const Shape user_shape;

/* These return the person's record. input has a checked email and name. */
json_t *user_insert(Db *db, const json_t *input, const char *role, const char *password_hash,
                    GError **error);
json_t *user_get(Db *db, const char *id, GError **error);
json_t *user_rename(Db *db, const char *id, const char *name, GError **error);

/* Needs a transaction. */
void user_set_password(Db *db, const char *id, const char *password_hash);
