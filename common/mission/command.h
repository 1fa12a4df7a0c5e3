/* command.h - `/goal`, which starts or cancels a mission in the chat where it is typed. */
#pragma once

#include "common/chat/command.h"

bool mission_command(Db *db, const RunRequest *request, const char *rest, GString *answer,
                     GError **error);
