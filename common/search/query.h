/* query.h - Finds the passages that best answer some words, among those that a person may read.
 *
 * Calls block on the database; any thread may make them. In the chat service, use search_ask(),
 * which also searches by meaning.
 */
#pragma once

#include "common/search/index.h"
#include "common/search/vector.h"

enum { SEARCH_MAX_HITS = 100 };

typedef struct {
    const char *person;     /* a guest reads nothing of the team's but the manual */
    bool shared;            /* others see the result, so leave out what is private */
    const char *project_id; /* also read this project's, if the person may; or NULL */
    bool every_project;     /* or those of all the projects that they can see */
    const char *scope;      /* only this one of SCOPE_CHOICES; NULL for all */
    unsigned kinds;         /* of SearchKind */
    const char *words;      /* a question or a message, of any length, as it was typed */
    int limit;
    const Vector *vector; /* the words' embedding and its model's id, or NULL */
    const char *model_id;
} SearchQuery;

typedef struct {
    SearchKind kind;
    char *subject_id;
    int64_t position; /* how many of the subject's characters come before text */
    char *title;
    char *text;
    double score; /* about 1 for the best, whatever the query */
} SearchHit;

/* Returns a new array of SearchHit, the best first, or NULL with error set. A long subject may have
 * several. Words such as "the" find nothing. */
GPtrArray *search_find(Db *db, const SearchQuery *query, GError **error);
