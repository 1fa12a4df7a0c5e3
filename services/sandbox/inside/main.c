/* covey-inside - The part of Covey that is mounted into every sandbox. It starts with each command,
 * so it links little. */
#include "services/sandbox/inside/code/code.h"
#include "services/sandbox/inside/files.h"
#include "services/sandbox/inside/git/git.h"
#include "services/sandbox/inside/init.h"
#include "services/sandbox/inside/launch.h"
#include "services/sandbox/inside/swarm_msg.h"
#include "services/sandbox/inside/terminal.h"

#include <errno.h>
#include <glib.h>
#include <sysexits.h>

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} programs[] = {
    { "init", init_main }, { "launch", launch_main }, { "files", files_main },
    { "git", git_main },   { "code", code_main },     { "terminal", terminal_main },
};

int main(int argc, char **argv)
{
    if (g_str_equal(program_invocation_short_name, "swarm-msg"))
        return swarm_msg_main(argc, argv);
    if (g_str_equal(program_invocation_short_name, "covey-done"))
        return terminal_done_main(argc, argv);
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(programs); i++)
        if (g_str_equal(argv[1], programs[i].name))
            return programs[i].main(argc - 1, argv + 1);

    g_printerr("covey-inside is run by covey-sandbox.\n");
    return EX_USAGE;
}
