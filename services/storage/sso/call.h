/* call.h - One request to the OpenID provider. It blocks; any thread may call. */
#pragma once

#include "common/oauth.h"

/* As oauth_call(), unless too many are waiting already. */
json_t *call_provider(const ProviderCall *call, GError **error);
