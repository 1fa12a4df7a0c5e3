/* attached.h - The files of a history's messages, in memory. */
#pragma once

#include "common/db/rows.h"
#include "services/chat/model/model.h"

typedef struct Attached Attached;

/* For the rows, with id and has_attachments, that have any; if none has, *attached stays NULL.
 * Files too large to send together are MODEL_ERROR_OVERFLOW. May wait for other runs to let go of
 * theirs. */
bool attached_load(Db *db, const PGresult *messages, Cancel *cancel, Attached **attached,
                   GError **error);

/* Call it for each of those rows, in order. It lends the message its images and PDFs, and appends
 * the rest to text. */
void attached_add(Attached *attached, const char *message_id, PromptMessage *message,
                  GString *text);

void attached_free(Attached *attached);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attached, attached_free)
