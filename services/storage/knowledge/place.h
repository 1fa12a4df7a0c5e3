/* place.h - The scope that a request gives a document or a wiki page. */
#pragma once

#include "common/api/request.h"
#include "common/search/scope.h"

#define PLACE_INPUT_FIELDS                                                                         \
    { "scope", FIELD_TEXT, .choices = SCOPE_CHOICES, .optional = true,                             \
      .about = "Who it is for. Without this or a project, only you." },                            \
    {                                                                                              \
        "project_id", FIELD_ID, .optional = true, .about = "The project whose people it is for."   \
    }

#define PLACE_FIELDS                                                                               \
    { "scope", FIELD_TEXT, .choices = SCOPE_CHOICES, .about = "Who it is for." },                  \
    {                                                                                              \
        "project_id", FIELD_ID, .nullable = true, .about = "Its project, in that scope."           \
    }

/* Borrowed from the request. */
typedef struct {
    const char *scope;
    const char *project_id;
} Place;

/* Reads PLACE_INPUT_FIELDS, and checks that the caller takes part in any project. In a
 * transaction, the project then stays until the commit. */
bool place_read(Request *request, Place *place, GError **error);
