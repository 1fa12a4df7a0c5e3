/* files.h - How a service and `covey-inside files VERB` talk.
 *
 * services/sandbox/inside/files.c lists the verbs. Standard input is a JSON object: the verb's
 * arguments, max_bytes, only_under? and run?; an upload's bytes follow it. Standard output is a
 * line of JSON, {text, has_file, path?, diff?, data?, error?, status?}, and then the bytes of the
 * file, if it has one. The data of a verb that notes a run's edits is how many files those now are.
 */
#pragma once

#define PLANS_FOLDER "plans"

enum {
    FILES_MAX_MIB = 50,
    FILES_MAX_BYTES = FILES_MAX_MIB * 1024 * 1024,
    FILES_MAX_EDITED_MIB = 2, /* in a person's editor */
    FILES_MAX_EDITED_BYTES = FILES_MAX_EDITED_MIB * 1024 * 1024,
    EDITS_MAX_FILE_BYTES = 4 * 1024 * 1024, /* no copy is kept of a larger file */
    EDITS_KEPT_DAYS = 7,
};
