/* attachment.h - The attachments table: files that people give to a model. */
#pragma once

#include "common/db/rows.h"

/* SQL that is true of `attachments a` if the person $1 uploaded it, or can see it in a chat. */
#define SQL_SEES_ATTACHMENT                                                                        \
    "(a.owner_id = $1 OR EXISTS (SELECT FROM message_attachments l"                                \
    " JOIN messages m ON m.id = l.message_id JOIN chats c ON c.id = m.chat_id"                     \
    " WHERE l.attachment_id = a.id AND may(c, $1, 'view')))"

#define MEDIA_TEXT "text/plain"

#define MEDIA_OTHER "application/octet-stream" /* what an agent may send, and no model can read */

enum { MAX_ATTACHMENTS = 20 }; /* a message */

/* What the bytes are, whatever they are called: an image type, PDF or MEDIA_TEXT. NULL, with
 * APP_ERROR_INVALID, for anything that a model cannot read. */
const char *attachment_media_type(GBytes *content, GError **error);

/* Returns the new record. */
json_t *attachment_store(Db *db, const char *owner_id, const char *name, GBytes *content,
                         GError **error);

/* The same without the check, so media_type may be MEDIA_OTHER. */
json_t *attachment_store_as(Db *db, const char *owner_id, const char *name, const char *media_type,
                            GBytes *content, GError **error);

json_t *attachment_get(Db *db, const char *person_id, const char *id, GError **error);

/* In a transaction: deletes those of ids, a PostgreSQL array, that no message uses. */
void attachment_delete_unused(Db *db, const char *ids);

/* Deletes uploads that have gone a day without being sent. */
bool attachment_sweep(Db *db, GError **error);
