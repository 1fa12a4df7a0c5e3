#include "services/missions/check.h"

#include "common/chat/message.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"

#define CUT_OFF "The sandbox stopped answering while the command ran."

enum { CHECK_MS = 10 * 60 * 1000, SHOWN_BYTES = 3000 };

void verdict_clear(Verdict *verdict)
{
    g_free(verdict->output);
    g_free(verdict->objection);
}

/* The end of the output is where a test runner says what failed. */
static char *describe_failure(const Check *check, const SandboxResult *result)
{
    const char *name = check->input ? "command" : "check command";
    const GString *said = check->input ? result->errors : result->output;
    size_t skipped = said->len - MIN(said->len, SHOWN_BYTES);
    g_autofree char *end = text_from_bytes(said->str + skipped, said->len - skipped);
    if (result->limit_hit)
        return g_strdup_printf("The %s was ended. %s\n%s", name, result->limit_hit, end);
    return g_strdup_printf("The %s exited with %d.\n%s", name, result->exit_code, end);
}

/* A sandbox that is down and one that goes down fail a call alike, so an empty command goes first.
 */
static bool run_if_up(const SandboxCommand *command, Cancel *cancel, SandboxResult *result,
                      GError **error)
{
    SandboxCommand probe = *command;
    probe.argv = (const char *[]){ "true", NULL };
    probe.input = NULL;
    g_auto(SandboxResult) ignored = { 0 };
    if (!sandbox_run(&probe, cancel, &ignored, error))
        return false;

    g_autoptr(GError) cause = NULL;
    if (sandbox_run(command, cancel, result, &cause))
        return true;
    if (error_is(cause, APP_ERROR_UNAVAILABLE))
        return fail(error, APP_ERROR_UPSTREAM, CUT_OFF);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool check_was_cut_off(const GError *error)
{
    return error_is(error, APP_ERROR_UPSTREAM) && g_str_equal(error->message, CUT_OFF);
}

bool check_run(const Check *check, Job *job, Verdict *verdict, GError **error)
{
    g_autoptr(GBytes) input =
        check->input ? g_bytes_new_static(check->input, strlen(check->input)) : NULL;
    const SandboxCommand command = {
        .folder = { .id = id_from(check->folder_id), .tree = id_from(check->tree_id ?: "") },
        .person = id_from(check->person_id),
        .origin = check->chat_id,
        .argv = (const char *[]){ "bash", "-c", "--", check->command, NULL },
        .input = input,
        .timeout_ms = CHECK_MS,
        .max_output = input ? MAX_MESSAGE_BYTES : 0,
        .merge_errors = !input,
    };
    g_auto(SandboxResult) result = { 0 };
    job_hold(job);
    if (!run_if_up(&command, &job->cancel, &result, error))
        return false;

    if (result.exit_code != 0 || result.limit_hit)
        verdict->objection = describe_failure(check, &result);
    else if (input)
        verdict->output = text_from_bytes(result.output->str, result.output->len);
    return true;
}
