/* room.h - A visit to a connector that routes to a room. */
#pragma once

#include "services/connectors/in/visit.h"

/* Posts the message as its sender. */
bool room_visit_post(Visit *visit, GError **error);

/* In place of the commands of those names. */
bool room_visit_stop(Visit *visit, GError **error);
bool room_visit_status(Visit *visit, GError **error);
