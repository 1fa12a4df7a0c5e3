/* files_program.h - Runs one of the system's programs, and takes what it prints. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *const *argv;
    const GString *inputs[2]; /* it reads these as the files PROGRAM_INPUT_0 and _1 */
    size_t max_bytes;
    int max_status; /* the highest exit status that is no failure */
} Program;

/* How every walk of the folder begins. */
#define FILES_RIPGREP "rg", "--no-config", "--hidden", "--no-require-git"

#define PROGRAM_INPUT_0 "/proc/self/fd/3"
#define PROGRAM_INPUT_1 "/proc/self/fd/4"

/* Returns its output. That is longer than max_bytes if it had more to say and was stopped. A
 * program that fails has its complaint appended to its output or, with none, put in error. */
GString *program_run(const Program *program, GError **error);

/* A unified diff with LF line ends. What it leaves out is said in a line that begins with a
 * backslash, as diff's own remarks do. */
GString *program_diff(const char *path, const GString *before, const GString *after,
                      size_t max_bytes);
