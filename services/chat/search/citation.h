/* citation.h - How an answer points at its source: a link that opens it at the passage. The links
 * are whole addresses, so that they work on chat platforms too. */
#pragma once

#include "common/json.h"
#include "common/search/query.h"

/* The hit as a new {kind, subject_id, position, title, text}, or NULL with error set. A document or
 * wiki page also gets its link, a citation such as "[Handbook.pdf, page 3](https://…)", and page,
 * which is null but in a PDF. */
json_t *citation_describe(Db *db, const SearchHit *hit, GError **error);
