#include "cli/operate.h"

#include "common/error.h"

#include <errno.h>
#include <unistd.h>

const Command command_backup = { .name = "backup",
                                 .summary = "On the server: write everything to one archive" };
const Command command_doctor = { .name = "doctor",
                                 .summary = "On the server: look for what is wrong" };
const Command command_reset_link = { .name = "reset-link",
                                     .summary = "On the server: let a person back in" };
const Command command_restore = { .name = "restore",
                                  .summary = "On the server: go back to a backup" };
const Command command_rotate_key = { .name = "rotate-key",
                                     .summary = "On the server: change the master key" };

/* The launcher's script finds the installation and its settings. A container has no such script,
 * and has the settings already. */
bool operate(char **words, GError **error)
{
    static const char *const programs[] = { "../../deploy/operate", "../../../deploy/operate",
                                            "covey-storage" };
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return false;
    g_autofree char *folder = g_path_get_dirname(self);
    g_setenv("COVEY_BIN", folder, false);

    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *program = g_build_filename(folder, programs[i], NULL);
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        g_strv_builder_add(builder, program);
        g_strv_builder_addv(builder, (const char **)words);
        g_auto(GStrv) argv = g_strv_builder_end(builder);
        execv(program, argv);
        if (errno != ENOENT)
            return fail(error, APP_ERROR_INVALID, "Cannot run %s: %s.", program, g_strerror(errno));
    }
    return fail(error, APP_ERROR_INVALID,
                "`covey %s` works only on the server, where the rest of Covey is installed.",
                words[0]);
}
