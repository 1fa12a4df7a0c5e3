/* providers.h - What other modules may do to a provider. */
#pragma once

#include "common/api/request.h"

/* Refuses a caller who may use a provider of this visibility, but not change it. */
bool provider_check_change(const Request *request, const char *visibility, GError **error);

/* These need a transaction, and adding needs the lock. Models are named as Ollama names them. */
void provider_lock(Db *db, const char *id);
void provider_add_model(Db *db, const char *id, const char *model);
void provider_drop_model(Db *db, const char *id, const char *model);
