/* citation.h - How an answer points at its source: a link that opens it at the passage. The links
 * are whole addresses, so that they work on chat platforms too. */
#pragma once

#include "common/json.h"
#include "common/search/query.h"

/* For a document or a wiki page: appends Markdown such as "[Handbook.pdf, page 3](https://…)".
 * page is 0 if it has none. */
void citation_append(GString *out, const SearchHit *hit, int page);

/* The hit as a new {kind, subject_id, position, title, text}, or NULL with error set. A document or
 * wiki page also gets its link, that Markdown as citation, and page, which is null but in a PDF. */
json_t *citation_describe(Db *db, const SearchHit *hit, GError **error);
