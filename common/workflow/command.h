/* command.h - `/workflow NAME input`, typed in a chat. */
#pragma once

#include "common/chat/command.h"

bool workflow_command(Db *db, const RunRequest *request, const char *rest, GString *answer,
                      GError **error);
