/* json.h - Reading and writing JSON, on Jansson. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { JSON_MAX_DEPTH = 64 };

/* Parses JSON from outside. Invalid UTF-8, \u0000 and lone surrogates become U+FFFD, and a byte
 * order mark is skipped. Returns a new reference, or NULL with APP_ERROR_MALFORMED, or
 * APP_ERROR_INVALID past JSON_MAX_DEPTH or JSON_MAX_VALUES. The message never quotes the input. */
json_t *json_parse(const char *bytes, size_t length, GError **error);

/* The same with another limit on nesting, and none on the number of values. */
json_t *json_parse_within(const char *bytes, size_t length, int max_depth, GError **error);

/* Whether it has at most that many levels of nesting. */
bool json_fits_depth(json_t *value, int levels);

/* Appends the value in compact form, on one line. */
void json_append(GString *out, const json_t *value);
void json_append_text(GString *out, const char *text, size_t length);
void json_append_real(GString *out, double number);

/* A new value that stands for this one line of JSON. Only json_append() can make anything of it. */
json_t *json_written(const GString *text);

/* The value as a new string. Caller frees with g_free(). */
char *json_format(const json_t *value);

/* The same, except that a string gives its text, with no quotes. */
char *json_format_plain(const json_t *value);

/* The value as the body of a request, or NULL if it is NULL. */
GBytes *json_format_bytes(const json_t *value);

/* A new string value, by text_from_bytes()'s rule. */
json_t *json_from_bytes(const char *bytes, size_t length);

static inline json_t *json_from_string(const char *bytes)
{
    return json_from_bytes(bytes, strlen(bytes));
}

/* An object's member. These give NULL, 0 or false if the object or member is missing or of another
 * type. Text is borrowed from the object. */
static inline const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline int64_t json_get_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool json_get_bool(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_true(member);
}

/* True if the member is this text. */
static inline bool json_has_text(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_get_text(object, key), text) == 0;
}

/* True if list is an array that holds this text. */
bool json_list_has(const json_t *list, const char *text);

/* The first object in list whose member is this text, or NULL. It is borrowed. */
json_t *json_list_find(const json_t *list, const char *key, const char *text);

/* For containers that own references. */
void json_release(void *value);
