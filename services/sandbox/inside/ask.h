/* ask.h - A command's end of common/sandbox/question.h. */
#pragma once

#include "common/json.h"

/* Waits for the caller's answer. Fails with APP_ERROR_NOT_FOUND if the caller takes no questions,
 * and otherwise with the words of its refusal. */
json_t *ask_caller(const json_t *question, GError **error);
