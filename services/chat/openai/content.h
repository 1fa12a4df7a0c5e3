/* content.h - Reads the content of a message in OpenAI's form: text, or a list of parts. */
#pragma once

#include "common/db/rows.h"

typedef struct {
    GString *text;
    json_t *attachment_ids;
} Content;

/* Fills a zeroed content, which is then the caller's to clear whatever the result. Images and files
 * are stored as the owner's attachments. */
bool content_read(Content *content, Db *db, const char *owner_id, const json_t *message,
                  GError **error);

void openai_content_clear(Content *content);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Content, openai_content_clear)
