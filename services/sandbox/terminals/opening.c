#include "services/sandbox/terminals/opening.h"

#include "common/error.h"
#include "common/sandbox/parcel.h"
#include "services/sandbox/jobs.h"
#include "services/sandbox/terminals/pump.h"
#include "services/sandbox/terminals/roll.h"

#include <fcntl.h>

enum { MAX_LIFE_MS = 24 * 60 * 60 * 1000, MAX_COMPLAINT_BYTES = 64 * 1024 };

const Shape opening_shape = {
    .fields = FIELDS({ "command", FIELD_TEXT, .optional = true, .max = TERMINAL_MAX_CHARS },
                     { TERMINAL_MARKER_FIELD }, { "person", FIELD_ID, .about = "Whose it is." },
                     { "origin", FIELD_TEXT, .optional = true },
                     { "author", FIELD_TEXT, .optional = true },
                     { "email", FIELD_TEXT, .optional = true },
                     { "network", FIELD_BOOLEAN, .fallback = "false" },
                     { "columns", FIELD_INTEGER, .min = 1, .max = TERMINAL_MAX_SIDE },
                     { "rows", FIELD_INTEGER, .min = 1, .max = TERMINAL_MAX_SIDE }),
};

static void record_end(Terminal *terminal, const SandboxResult *ended)
{
    g_autoptr(GMutexLocker) typing = g_mutex_locker_new(&terminal->typing);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    descriptor_clear(&terminal->master);
    descriptor_clear(&terminal->stop_fd);

    /* It may have exited by itself just as it was being stopped. */
    if (!ended->limit_hit)
        g_clear_pointer(&terminal->reason, g_free);
    else if (!terminal->reason)
        terminal->reason = g_strdup(ended->limit_hit);
    terminal->running = false;
    terminal->exit_code = ended->exit_code;
    terminal->version++;
    terminal_finish_task(terminal, "exit", ended->exit_code, terminal->reason);
    g_cond_broadcast(&terminal->changed);
}

static bool connect_to(Terminal *terminal, const Job *job, Process *process, const json_t *label,
                       GError **error)
{
    terminal->master = process_take_terminal(process);
    terminal->stop_fd = fcntl(job->stop_fd, F_DUPFD_CLOEXEC, 0);
    if (terminal->master < 0 || terminal->stop_fd < 0)
        return fail(error, APP_ERROR_TOO_MANY, "The server has no descriptor to spare.");
    terminal->columns = (int)json_get_int(label, "columns");
    terminal->rows = (int)json_get_int(label, "rows");
    return true;
}

static void answer_opened(Caller *caller, Terminal *terminal)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    json_auto_t *state = terminal_state(terminal);
    caller_answer(caller, parcel_new(state));
}

static bool live(Caller *caller, Terminal *terminal, Job *job, const Id *person, GError **error)
{
    const json_t *label = caller->label;
    const SandboxCommand command = {
        .folder = caller->folder,
        .person = *person,
        .argv = (const char *[]){ SANDBOX_INSIDE, "terminal", "open", terminal->id.text,
                                  DB_INT(json_get_int(label, "columns")),
                                  DB_INT(json_get_int(label, "rows")),
                                  json_get_text(label, "author") ?: "",
                                  json_get_text(label, "email") ?: "",
                                  json_get_text(label, "command"), NULL },
        .timeout_ms = MAX_LIFE_MS,
        .max_output = MAX_COMPLAINT_BYTES,
        .network = json_get_bool(label, "network"),
        .merge_errors = true,
        .may_ask = true,
        .in_terminal = true,
    };
    g_autoptr(Process) process = process_start(&command, error);
    Pump *pump = process && connect_to(terminal, job, process, label, error)
                     ? pump_start(terminal, process_listener(process), error)
                     : NULL;
    if (!pump)
        return false;

    roll_add(terminal);
    answer_opened(caller, terminal);
    process_follow(process, &job->outcome, job->stop_fd, -1);
    pump_finish(pump);
    return true;
}

bool opening_serve(Caller *caller, GError **error)
{
    const Id id = folder_id_beside(&caller->folder.id);
    const Id person = id_from(json_get_text(caller->label, "person"));
    const char *marker = json_get_text(caller->label, "marker");
    g_autoptr(Terminal) terminal = terminal_new(&caller->folder, &id);
    terminal->is_shell = !json_get_text(caller->label, "command");
    if (marker && !(terminal->marker = marker_new(marker, "", error)))
        return false;

    g_autoptr(Job) job = job_admit(&caller->folder, &person, JOB_TERMINAL, caller->fd, error);
    if (!job)
        return false;
    job_set_origin(job, json_get_text(caller->label, "origin") ?: "");
    if (!live(caller, terminal, job, &person, error))
        return false;

    /* Its room is free by the time that anyone hears of its end. */
    g_autofree char *limit_hit = g_strdup(job->outcome.result.limit_hit);
    const SandboxResult ended = { .exit_code = job->outcome.result.exit_code,
                                  .limit_hit = limit_hit };
    g_clear_pointer(&job, job_end);
    record_end(terminal, &ended);
    roll_note_end(terminal);
    roll_note_change();
    return true;
}
