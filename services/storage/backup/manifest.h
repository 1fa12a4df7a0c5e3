/* manifest.h - An archive's first and last entries, which say what lies between them.
 *
 * The manifest is {format, covey, created_at, migration, database}, and master_key if the archive
 * is encrypted. The summary has what is known only at the end: {rows, files, bytes, unsettled,
 * left_out, elsewhere, missing}. The last two are the number of projects on backends, and a cause
 * for each backend whose files are not all there.
 */
#pragma once

#include "services/storage/backup/unpacker.h"

#define MANIFEST_NAME "manifest.json"
#define SUMMARY_NAME "summary.json"

enum { MANIFEST_FORMAT = 1 };

/* Starts to read. Refuses an archive that this Covey cannot restore. */
json_t *manifest_read(Unpacker *unpacker, GError **error);

/* Passes over any tables and files that are left, and reads to the end, so that all is verified. */
json_t *manifest_read_summary(Unpacker *unpacker, GError **error);

/* "3 people, 40 chats, …", from an object of tables' rows. Caller frees. */
char *manifest_count_rows(const json_t *rows);

/* These say, on stderr, what an archive with this summary holds, and which backends it lacks. */
void manifest_tell(const json_t *summary);
void manifest_tell_missing(const json_t *summary);

/* Fails, and names them, if it lacks any. */
bool manifest_check_whole(const json_t *summary, GError **error);
