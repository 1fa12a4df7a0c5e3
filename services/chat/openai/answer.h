/* answer.h - Tells an OpenAI client how one run goes, streamed or all at once. */
#pragma once

#include "common/id.h"
#include "services/chat/live/watch.h"

extern const Renderer answer_renderer;

/* That renderer's data. request is the checked body of the call. */
void *answer_new(const Id *run, const json_t *request);

/* For db_query_one(). Its failure is the one that clients know as model_not_found. */
#define WHAT_MODEL "model. Give an agent's name; /v1/models lists them"

/* A failure in OpenAI's form. */
json_t *answer_error(const GError *error, int *status);
