/* scripted.h - The built-in provider: fixed replies, for looking around without a key. */
#pragma once

#include "services/chat/model/model.h"

/* As model_call(). */
bool scripted_call(const ModelCall *call, Reply *reply, GError **error);
