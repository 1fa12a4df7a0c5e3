#include "services/sandbox/inside/git/run.h"

#include "common/sandbox/git.h"
#include "services/sandbox/inside/files_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { MAX_COMPLAINT_BYTES = 1500, MAX_ERRORS_BYTES = 1024 * 1024 };

static GStrv list_arguments(const GitCall *call)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add(arguments, "git");
    g_strv_builder_addv(arguments, (const char **)call->arguments);
    return g_strv_builder_end(arguments);
}

/* One stream comes through a pipe: the errors if they show progress, and otherwise the output. The
 * other goes into the file. */
static bool start(const GitCall *call, Descriptor file, GPid *pid, Descriptor *pipe, GError **error)
{
    g_auto(Descriptor) input = call->input_path ? open(call->input_path, O_RDONLY | O_CLOEXEC)
                                                : descriptor_scratch(call->input);
    if (file < 0 || input < 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "Cannot start git: %s.", g_strerror(errno));

    g_auto(GStrv) argv = list_arguments(call);
    bool shows = call->shows_progress;
    return g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv, NULL,
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
        NULL, input, shows ? file : -1, shows ? -1 : file, NULL, NULL, 0, pid, NULL,
        shows ? NULL : pipe, shows ? pipe : NULL, error);
}

static void show_progress(Descriptor pipe, GString *errors)
{
    for (size_t shown = 0; descriptor_read(pipe, errors, shown) && errors->len > shown;
         shown = errors->len) {
        fwrite(errors->str + shown, 1, errors->len - shown, stdout);
        fflush(stdout);
    }
}

static bool is_noise(const char *line)
{
    return !*line || strchr(line, '\r') || strstr(line, ", done.") ||
           strstr(line, GIT_RELAY_HOST) || g_str_has_prefix(line, "hint:") ||
           strstr(line, "Total ") || g_str_has_prefix(line, "Delta compression");
}

static const char *without_label(const char *line)
{
    static const char *const labels[] = { "fatal: ", "error: ", "remote: " };
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        if (g_str_has_prefix(line, labels[i]))
            return line + strlen(labels[i]);
    return line;
}

/* These words are only shown, so it does no harm if another version of git has others. */
static void append_complaint(GString *complaint, const char *errors)
{
    g_auto(GStrv) lines = g_strsplit(errors, "\n", -1);
    for (char **line = lines; *line && complaint->len < MAX_COMPLAINT_BYTES; line++)
        if (!is_noise(g_strstrip(*line)))
            g_string_append_printf(complaint, "%.*s\n", MAX_COMPLAINT_BYTES, without_label(*line));
}

static void explain(const GitCall *call, const GString *output, const GString *errors,
                    GError **error)
{
    g_autoptr(GString) complaint = g_string_new(NULL);
    append_complaint(complaint, errors->str);
    /* `push --porcelain` gives the reason at the end of a line that starts with "!". */
    const char *rejection = call->shows_progress ? strstr(output->str, "\n!\t") : NULL;
    if (rejection) {
        g_autofree char *line = g_strndup(rejection + 1, strcspn(rejection + 1, "\n"));
        bool is_behind =
            g_str_has_suffix(line, "(fetch first)") || g_str_has_suffix(line, "(non-fast-forward)");
        g_string_append_printf(complaint, "The push was refused: %s",
                               is_behind
                                   ? "the remote has commits that this branch lacks. Pull first."
                                   : strrchr(line, '\t') + 1);
    }
    g_strchomp(complaint->str);
    fail(error, APP_ERROR_CONFLICT, "%s",
         *complaint->str ? complaint->str : "Git failed, and gave no reason.");
}

/* Of a helper that the kernel has ended, git gives only the signal's number. */
static bool check_file_size(int status, const GString *errors, GError **error)
{
    struct rlimit size = { 0 };
    bool was_ended = (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) ||
                     strstr(errors->str, "died of signal " G_STRINGIFY(SIGXFSZ));
    if (!was_ended || getrlimit(RLIMIT_FSIZE, &size) != 0)
        return true;
    if (size.rlim_cur == 0)
        return fail(error, APP_ERROR_CONFLICT, "Git cannot write, since the disk is nearly full.");
    return fail(error, APP_ERROR_CONFLICT,
                "Git needs a file or a pack of over %zu MiB, which is the sandbox's limit "
                "(COVEY_SANDBOX_FILE_MB).",
                (size_t)size.rlim_cur >> 20);
}

GString *git_output(const GitCall *call, GError **error)
{
    GPid pid = 0;
    g_auto(Descriptor) file = descriptor_scratch(NULL);
    g_auto(Descriptor) pipe = -1;
    if (!start(call, file, &pid, &pipe, error))
        return NULL;

    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) errors = g_string_new(NULL);
    const size_t max_bytes = call->max_bytes ?: G_MAXSSIZE;
    if (call->shows_progress)
        show_progress(pipe, errors);
    else
        descriptor_read(pipe, output, max_bytes);
    if (output->len > max_bytes)
        kill(pid, SIGKILL);

    int status = 0;
    waitpid(pid, &status, 0);
    lseek(file, 0, SEEK_SET);
    descriptor_read(file, call->shows_progress ? output : errors, MAX_ERRORS_BYTES);
    if (status == 0 || output->len > max_bytes)
        return g_steal_pointer(&output);
    if (check_file_size(status, errors, error))
        explain(call, output, errors, error);
    return NULL;
}

bool git_succeeds(const GitCall *call, GError **error)
{
    g_autoptr(GString) output = git_output(call, error);
    return output != NULL;
}

char *git_line(const GitCall *call, GError **error)
{
    g_autoptr(GString) output = git_output(call, error);
    return output ? g_strndup(output->str, strcspn(output->str, "\n")) : NULL;
}

GStrv git_names(const GitCall *call, GError **error)
{
    g_autoptr(GString) output = git_output(call, error);
    if (!output)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name = output->str; name < output->str + output->len; name += strlen(name) + 1)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}
