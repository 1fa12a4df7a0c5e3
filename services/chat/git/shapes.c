#include "services/chat/git/shapes.h"

#include "common/sandbox/git.h"

enum { MAX_PATH_CHARS = 4096, MAX_MESSAGE_CHARS = 64 * 1024 };

const Shape git_diff_input = {
    .fields =
        FIELDS({ "path", FIELD_TEXT, .optional = true, .max = MAX_PATH_CHARS,
                 .about = "Only this file or folder." },
               { "old_path", FIELD_TEXT, .optional = true, .max = MAX_PATH_CHARS,
                 .about = "Its former path, to see it as renamed." },
               { "staged", FIELD_BOOLEAN, .optional = true,
                 .about = "What is staged, instead of what is not." },
               { "commit", FIELD_LINE, .optional = true, .max = 100,
                 .about = "A hash: what that commit changed, instead of what is uncommitted." }),
};

const Shape git_paths_input = {
    .fields = FIELDS({ "paths", FIELD_TEXT, .optional = true, .list = true, .max = MAX_PATH_CHARS,
                       .max_items = GIT_MAX_FILES,
                       .about = "Files or folders, without wildcards. Left out, everything." }),
};

const Shape git_commit_input = {
    .fields = FIELDS({ "message", FIELD_TEXT, .min = 1, .max = MAX_MESSAGE_CHARS,
                       .about = "A short subject, and after an empty line why." }),
};

const Shape git_switch_input = {
    .fields = FIELDS({ GIT_BRANCH_FIELD, .about = "One of the project's, or of its remote's." },
                     { "create", FIELD_BOOLEAN, .optional = true,
                       .about = "Make it first, from the present commit." }),
};

const Shape git_url_input = {
    .fields = FIELDS({ GIT_URL_FIELD, .about = "The repository's https:// address." }),
};
