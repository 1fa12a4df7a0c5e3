/* id.h - Record ids: version 7 UUIDs, which sort by age and so keep indexes compact. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A value, so that it can be returned and assigned with nothing to free. */
typedef struct {
    char text[37];
} Id;

Id id_new(void);

/* text must be a UUID; it is put in lower case, the form in which ids are compared. */
Id id_from(const char *text);

/* A key, such as WEB-12, is a short name that people type in place of an id. */
enum { MAX_KEY_LETTERS = 8, MAX_KEY_DIGITS = 15 };
bool id_is_key(const char *text);

/* For a column or field that may be NULL. */
static inline const char *id_or_null(const Id *id)
{
    return id->text[0] ? id->text : NULL;
}
