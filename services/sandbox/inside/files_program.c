#include "services/sandbox/inside/files_program.h"

#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_text.h"

#include <errno.h>
#include <sys/wait.h>

enum { COMPLAINT_BYTES = 500 };

static bool start(const Program *program, Descriptor errors, GPid *pid, Descriptor *output,
                  GError **error)
{
    g_auto(Descriptor) first = descriptor_scratch(program->inputs[0]);
    g_auto(Descriptor) second = descriptor_scratch(program->inputs[1]);
    if (errors < 0 || first < 0 || second < 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "Cannot start %s: %s.", program->argv[0],
                    g_strerror(errno));

    const int sources[] = { first, second };
    const int targets[] = { 3, 4 };
    return g_spawn_async_with_pipes_and_fds(
        NULL, program->argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1,
        -1, errors, sources, targets, G_N_ELEMENTS(sources), pid, NULL, output, NULL, error);
}

static char *read_complaint(Descriptor errors)
{
    char *text = g_malloc0(COMPLAINT_BYTES + 1);
    return pread(errors, text, COMPLAINT_BYTES, 0) > 0 ? g_strchomp(text) : text;
}

GString *program_run(const Program *program, GError **error)
{
    GPid pid = 0;
    g_auto(Descriptor) errors = descriptor_scratch(NULL);
    g_auto(Descriptor) pipe = -1;
    if (!start(program, errors, &pid, &pipe, error))
        return NULL;

    g_autoptr(GString) output = g_string_new(NULL);
    bool is_whole =
        descriptor_read(pipe, output, program->max_bytes) && output->len <= program->max_bytes;
    if (!is_whole)
        kill(pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);
    if (output->len > program->max_bytes ||
        (WIFEXITED(status) && WEXITSTATUS(status) <= program->max_status))
        return g_steal_pointer(&output);

    g_autofree char *complaint = read_complaint(errors);
    const char *cause = WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : complaint;
    if (output->len == 0)
        return fail_null(error, APP_ERROR_INVALID, "%s failed: %s", program->argv[0], cause);
    g_string_append_printf(output, "[Some may be missing. %s said: %s]\n", program->argv[0], cause);
    return g_steal_pointer(&output);
}

GString *program_diff(const char *path, const GString *before, const GString *after,
                      size_t max_bytes)
{
    g_autofree char *old_label = g_strconcat("--label=a/", path, NULL);
    g_autofree char *new_label = g_strconcat("--label=b/", path, NULL);
    const Program diff = {
        .argv = (const char *[]){ "diff", "--unified", "--text", "--speed-large-files", old_label,
                                  new_label, PROGRAM_INPUT_0, PROGRAM_INPUT_1, NULL },
        .inputs = { before, after },
        .max_bytes = max_bytes,
        .max_status = 1,
    };
    g_autoptr(GString) output = program_run(&diff, NULL);
    if (!output)
        return g_string_new("\\ The file could not be compared\n");

    GString *shown = content_with_lf(output->str, MIN(output->len, max_bytes));
    if (output->len > max_bytes)
        g_string_append(shown, "\n\\ The rest of the change is not shown\n");
    return shown;
}
