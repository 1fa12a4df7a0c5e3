/* notification.h - The notifications table: what Covey itself has to tell a person. */
#pragma once

#include "common/db/rows.h"

/* Its owner's notifications, or the emergency stop, have changed. */
#define NEWS_NOTIFICATION "notification"

/* These join the caller's transaction, or make their own. */

/* path, which may be NULL, is the page of the web app that it is about. */
bool notification_add(Db *db, const char *owner_id, const char *text, const char *path,
                      GError **error);

/* The same, unless they have yet to read those very words about that page. */
bool notification_remind(Db *db, const char *owner_id, const char *text, const char *path,
                         GError **error);

/* Marks them as read: up to and including one, or with no id all. */
bool notification_read(Db *db, const char *owner_id, const char *through_id, GError **error);
