/* export_parts.h - What a person's export holds, as queries.
 *
 * Each query returns the next few rows after the cursor $1, which is NULL at first, and gives each
 * row's own in _cursor. It names its columns, so that a secret added to a table stays there.
 */
#pragma once

typedef struct {
    const char *file;
    const char *sql; /* $2 is the person */
} ExportPart;

/* Up to one without a file. */
extern const ExportPart export_parts[];

/* These too are the person's: batches of chats (an array of ids), attachments, documents, and
 * folders (an id, a path and a name). */
extern const char export_chat_batches_sql[];
extern const char export_attachments_sql[];
extern const char export_documents_sql[];
extern const char export_folders_sql[];

/* $2 is a batch. */
extern const char export_chats_sql[];

/* $2 is a chat. */
extern const char export_messages_sql[];
