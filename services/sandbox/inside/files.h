/* files.h - `covey-inside files VERB`: the work of the file tools, in the working directory.
 *
 * common/sandbox/files.h describes what goes in and what comes out.
 */
#pragma once

/* argv[0] is "files". Returns the exit status, which is 0 for any answer, a refusal included. */
int files_main(int argc, char **argv);
