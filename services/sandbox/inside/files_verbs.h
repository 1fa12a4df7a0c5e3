/* files_verbs.h - What `covey-inside files` can do.
 *
 * The arguments are a tool's or an operation's, already checked, and max_bytes, the room for the
 * answer's text. An error's message is written for whoever called that.
 */
#pragma once

#include "common/error.h"
#include "common/json.h"

/* Its bytes need not be text yet. */
typedef struct {
    GString *text;
    GString *diff; /* of a change, or NULL */
    GString *file; /* to attach, or NULL */
    json_t *data;  /* for the service, or NULL */
    char *path;    /* of what was read or changed, from the top of the folder */
} FileAnswer;

void file_answer_clear(FileAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileAnswer, file_answer_clear)

typedef bool FileVerb(const json_t *arguments, FileAnswer *answer, GError **error);

FileVerb files_read, files_send, files_instructions;
FileVerb files_write, files_edit;
FileVerb files_list, files_glob, files_grep, files_search;
FileVerb files_outline, files_find_symbol, files_map;
FileVerb files_browse, files_open, files_save, files_upload;
FileVerb files_make_folder, files_move, files_delete;
FileVerb files_begin_command, files_end_command, files_edits, files_diff, files_revert;

/* The room for content, less that for a note which says how to get more. */
static inline size_t files_room(const json_t *arguments)
{
    enum { NOTE_BYTES = 250 };
    return (size_t)MAX(json_get_int(arguments, "max_bytes") - NOTE_BYTES, 0);
}
