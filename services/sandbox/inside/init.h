/* init.h - A sandbox's first process, which runs the command and holds it to its limits.
 *
 *     init online|offline relayed|unrelayed silent|asks|terminal
 *          MEMORY_MB PROCESSES FILE_MB SPARE_DISK_MB PROGRAM [ARGUMENT...]
 *
 * The command can neither signal nor trace it, and the kernel kills whatever is left when it
 * exits. It exits with the command, at a limit, or when the service shuts the control socket.
 */
#pragma once

#include <sys/wait.h>

#define INIT_PROXY_PORT 3128

/* The file systems that are in memory. */
#define INIT_TMP "/tmp"
#define INIT_SHM "/dev/shm"

/* Carries a Report before the command starts, and one more for each that it has of: a model relay,
 * questions (as a terminal has) and a terminal's master. A last one comes if a limit ends it. */
enum { INIT_CONTROL_FD = 3 };

enum { EXIT_SIGNALLED = 128 };

/* A wait status as a shell would report it. */
static inline int exit_code_of(int status)
{
    return WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

int init_main(int argc, char **argv);
