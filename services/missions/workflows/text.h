/* text.h - What a workflow does with text: references, fields, lists and tests. All of it is pure.
 */
#pragma once

#include "common/error.h"
#include "common/json.h"

enum {
    MAX_TEXT_BYTES = 500000, /* of a prompt or a question once it is filled in, and of a join */
    MAX_ITEMS = 100,
};

/* Appends what a reference, such as `input` or `plan.title`, stands for. */
typedef bool (*Resolver)(const char *reference, GString *out, void *data, GError **error);

/* Appends template with each {{reference}} filled in. What is filled in is not read again, and a
 * backslash before the braces keeps them as they are. */
bool template_fill(const char *template, Resolver resolve, void *data, GString *out,
                   GError **error);

bool reference_is_valid(const char *reference);

/* The part of a JSON text that a path such as `issue.labels.0` names: a string as it is, and the
 * rest as JSON. The JSON may stand in a code block. NULL if there is no such part. Caller frees. */
char *value_field(const char *text, const char *path);

/* A new array of texts: the items of a JSON array, or else the lines without their bullets. */
json_t *value_items(const char *text, GError **error);

/* The names of the ways to compare, up to a NULL. */
extern const char *const comparisons[];

/* Letter case does not count, nor do space and Markdown's marks at either end. */
bool value_passes(const char *text, const char *comparison, const char *wanted);
