/* render.h - Lays out the API's answers for people, and as JSON for programs.
 *
 * Each function returns a new string that ends in a newline, or is empty, and is safe to write to
 * a terminal.
 */
#pragma once

#include "common/json.h"

/* Objects as aligned rows under a heading. column_names is an array, or NULL for every member.
 * To fit in width, long cells are cut (never an id) and then the last columns go; 0 fits all. */
char *render_table(const json_t *items, const json_t *column_names, size_t width);

/* An object as a line for each member. Text is whole; nested records and lists are indented. */
char *render_record(const json_t *record, size_t width);

/* Indented JSON, or JSON on one line. */
char *render_json(const json_t *value, bool indented);
