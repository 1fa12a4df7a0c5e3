/* page.h - Lists that come a page at a time.
 *
 * A list's query takes the cursor (NULL on the first page) and the number of rows as its first two
 * parameters, and gives each row's cursor in a column named _cursor. If its rows can be large, it
 * may stop early, at a row whose _fills_page is true.
 */
#pragma once

#include "common/api/operation.h"

#define PAGE_FIELDS                                                                                \
    { "limit",  FIELD_INTEGER, .fallback = "50",                                                   \
      .min = 1, .max = 200,    .about = "The most items to return." },                             \
    {                                                                                              \
        "cursor", FIELD_TEXT, .optional = true, .max = 100, .about = "The last page's `next`."     \
    }

extern const Shape page_query;

/* Asks for a row more than the page holds, to learn whether another page follows. */
#define PAGE_VALUES(request)                                                                       \
    request_text(request, "cursor"), DB_INT(json_get_int((request)->input, "limit") + 1)

/* For lists in the order of their ids. */
#define SQL_AFTER_CURSOR "coalesce($1::uuid, '00000000-0000-0000-0000-000000000000')"

/* Runs the query, whose args begin with PAGE_VALUES, and returns {items, next}. The items are only
 * for sending: see json_written(). */
json_t *page_fetch(Request *request, const char *sql, DbArgs args, GError **error);

/* The same for a conversation, which is paged from its end but read from the top. */
json_t *page_fetch_backwards(Request *request, const char *sql, DbArgs args, GError **error);

/* The same with items that can be read and changed. */
json_t *page_fetch_records(Request *request, const char *sql, DbArgs args, GError **error);

/* {items, next} for a list that is always whole. Takes the reference to items. */
json_t *page_whole(json_t *items);
