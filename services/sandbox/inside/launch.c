#include "services/sandbox/inside/launch.h"

#include <err.h>
#include <glib.h>
#include <sysexits.h>
#include <unistd.h>

enum { ARG_FOLDER = 1, ARG_PROGRAM, EXIT_NOT_FOUND = 127 };

/* A byte at a time, since what follows is the program's. */
static char *read_variable(void)
{
    GString *variable = g_string_new(NULL);
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1 && byte != '\0';)
        g_string_append_c(variable, byte);
    return g_string_free(variable, variable->len == 0);
}

int launch_main(int argc, char **argv)
{
    if (argc <= ARG_PROGRAM)
        errx(EX_USAGE, "launch needs a folder and a program");
    for (char *variable = NULL; (variable = read_variable());)
        putenv(variable);
    if (chdir(argv[ARG_FOLDER]) == 0)
        execvp(argv[ARG_PROGRAM], argv + ARG_PROGRAM);
    err(EXIT_NOT_FOUND, "cannot run %s", argv[ARG_PROGRAM]);
}
