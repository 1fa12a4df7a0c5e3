/* shell.c - Tools that run commands in the sandbox. */
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/chat/skills/lineup.h"
#include "services/chat/tools/edits.h"
#include "services/chat/tools/swarm_msg.h"
#include "services/chat/tools/tables.h"

enum {
    DEFAULT_SECONDS = 120,
    MAX_SECONDS = 24 * 60 * 60,
    MAX_WAIT_SECONDS = 60,
    STATUS_BYTES = 256, /* room in a result for the line that follows the output */
    MAX_CHARACTER_BYTES = 4,
};

static void add_output(ToolResult *result, const GString *output)
{
    g_autofree char *text = text_from_bytes(output->str, output->len);
    g_string_append(result->text, text);
}

static void start_line(GString *text)
{
    if (text->len > 0 && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

static void add_ending(ToolResult *result, const SandboxResult *ended)
{
    start_line(result->text);
    if (ended->limit_hit)
        g_string_append_printf(result->text, "[%s]", ended->limit_hit);
    else
        g_string_append_printf(result->text, "[Exit code %d]", ended->exit_code);
}

static void note_exit_code(ToolResult *result, const SandboxResult *ended)
{
    json_object_set_new(result->details, "exit_code", json_integer(ended->exit_code));
    if (ended->limit_hit)
        json_object_set_new(result->details, "limit", json_string(ended->limit_hit));
}

static bool run_in_background(const ToolCall *call, const SandboxCommand *command,
                              ToolResult *result, GError **error)
{
    Id job;
    if (!sandbox_start(command, call->cancel, &job, error))
        return false;
    if (!command->read_only)
        edits_note_gap(call);
    g_string_printf(result->text,
                    "Started with id %s. Through use_tool, shell_output {id, offset?, "
                    "wait_seconds?} reads it and shell_stop {id} ends it.",
                    job.text);
    return true;
}

static bool run_shell(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autofree char *origin = g_strjoin(" ", call->run->chat.text, call->run->id.text, NULL);
    SandboxMount mounts[SANDBOX_MAX_MOUNTS];
    SandboxCommand command = {
        .origin = origin,
        .folder = call->folder,
        .person = call->run->owner,
        .argv = (const char *[]){ "bash", "-c", "--", tool_text(call, "command"), NULL },
        .timeout_ms = tool_int(call, "timeout_seconds") * 1000,
        .network = call->network,
        .read_only = call->limited,
        .merge_errors = true,
        .mounts = mounts,
        .n_mounts = skills_list_mounts(call->mounts, mounts),
        .db = call->db,
    };
    if (json_get_bool(call->arguments, "background"))
        return run_in_background(call, &command, result, error);

    if (command.timeout_ms == 0)
        command.timeout_ms = (int64_t)DEFAULT_SECONDS * 1000;
    command.timeout_ms = MIN(command.timeout_ms, MAX(call->max_ms, 1));

    bool is_watched = !command.read_only && edits_begin(call, command.timeout_ms);
    SwarmCommand in_swarm = { call, time_after_ms(command.timeout_ms) };
    command.may_ask = g_strcmp0(call->face, "swarm") == 0;
    command.answer = swarm_msg_answer;
    command.answerer = &in_swarm;

    g_auto(SandboxResult) ended = { 0 };
    bool ran = sandbox_run(&command, call->cancel, &ended, error);
    if (is_watched)
        edits_end(call);
    if (!ran)
        return false;
    add_output(result, ended.output);
    note_exit_code(result, &ended);
    if (ended.exit_code != 0 || ended.limit_hit || result->text->len == 0)
        add_ending(result, &ended);
    return true;
}

/* Leaves a character whose last bytes are still to come for the next read. */
static void drop_partial_character(GString *bytes)
{
    for (size_t back = 1; back < MAX_CHARACTER_BYTES && back <= bytes->len; back++) {
        const char *start = bytes->str + bytes->len - back;
        if (g_utf8_skip[(unsigned char)*start] > (char)back) {
            g_string_truncate(bytes, bytes->len - back);
            return;
        }
    }
}

static bool read_shell(const ToolCall *call, ToolResult *result, GError **error)
{
    const SandboxReading reading = {
        .folder = call->folder,
        .job = id_from(tool_text(call, "id")),
        .offset = (size_t)tool_int(call, "offset"),
        .max_bytes = MAX(call->max_bytes, (size_t)2 * STATUS_BYTES) - STATUS_BYTES,
        .wait_ms = CLAMP(call->max_ms, 0, tool_int(call, "wait_seconds") * 1000),
    };
    SandboxProgress progress = { 0 };
    if (!sandbox_read(&reading, call->cancel, &progress, error))
        return false;
    g_auto(SandboxResult) part = progress.result;

    size_t start = MIN(reading.offset, progress.total_bytes);
    bool goes_on = progress.running || start + part.output->len < progress.total_bytes;
    if (goes_on)
        drop_partial_character(part.output);
    add_output(result, part.output);
    if (!progress.running) {
        note_exit_code(result, &part);
        add_ending(result, &part);
    }
    if (goes_on) {
        start_line(result->text);
        g_string_append_printf(result->text, "[%s%zu bytes so far; go on from offset %zu]",
                               progress.running ? "Still running, " : "", progress.total_bytes,
                               start + part.output->len);
    }
    return true;
}

static bool stop_shell(const ToolCall *call, ToolResult *result, GError **error)
{
    const SandboxReading reading = { call->folder, id_from(tool_text(call, "id")), .stop = true };
    SandboxProgress progress = { 0 };
    if (!sandbox_read(&reading, call->cancel, &progress, error))
        return false;
    g_auto(SandboxResult) ended = progress.result;

    g_string_append(result->text, progress.running ? "It is being stopped." : "It has stopped.");
    if (!progress.running)
        note_exit_code(result, &ended);
    return true;
}

const Tool shell_tools[] = {
    {
        .name = "shell",
        .description = "Run a bash command in a sandbox, in the project's folder. Only that folder "
                       "and ~ last: each call has its own processes, /tmp and localhost.",
        .input = SHAPE({ "command", FIELD_TEXT, .min = 1 },
                       { "timeout_seconds", FIELD_INTEGER, .optional = true, .min = 1,
                         .max = MAX_SECONDS, .about = "120 unless in the background." },
                       { "background", FIELD_BOOLEAN, .optional = true,
                         .about = "Return at once with an id, and let it run on." }),
        .effect = TOOL_SANDBOXED,
        .listed = true,
        .uses_network = true,
        .run = run_shell,
    },
    {
        .name = "shell_output",
        .description =
            "Read the output of a background shell command, and see whether it has ended.",
        .input = SHAPE({ "id", FIELD_ID, .about = "What shell gave." },
                       { "offset", FIELD_INTEGER, .fallback = "0", .max = G_MAXINT,
                         .about = "In bytes; each result names the next." },
                       { "wait_seconds", FIELD_INTEGER, .fallback = "0", .max = MAX_WAIT_SECONDS,
                         .about = "Wait this long for it to end." }),
        .effect = TOOL_READS,
        .polls = true,
        .run = read_shell,
    },
    {
        .name = "shell_stop",
        .description = "Stop a background shell command, and all that it started.",
        .input = SHAPE({ "id", FIELD_ID, .about = "What shell gave." }),
        .effect = TOOL_SANDBOXED,
        .run = stop_shell,
    },
    { 0 },
};
