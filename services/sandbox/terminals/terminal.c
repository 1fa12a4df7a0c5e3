#include "services/sandbox/terminals/terminal.h"

#include <sys/eventfd.h>

Terminal *terminal_new(const Folder *folder, const Id *id)
{
    int64_t now = g_get_monotonic_time();
    Terminal *terminal = g_atomic_rc_box_new(Terminal);
    *terminal = (Terminal){
        .id = *id,
        .folder = *folder,
        .opened_at = now,
        .master = -1,
        .stop_fd = -1,
        .version = 1,
        .running = true,
        .used_at = now,
        .entered_at = now,
    };
    return terminal;
}

Terminal *terminal_ref(Terminal *terminal)
{
    return g_atomic_rc_box_acquire(terminal);
}

static void clear(void *data)
{
    Terminal *terminal = data;
    descriptor_clear(&terminal->master);
    descriptor_clear(&terminal->stop_fd);
    g_mutex_clear(&terminal->typing);
    g_mutex_clear(&terminal->lock);
    g_cond_clear(&terminal->changed);
    g_free(terminal->reason);
    scrollback_clear(&terminal->log);
    g_clear_pointer(&terminal->marker, marker_free);
    json_decref(terminal->result);
}

void terminal_unref(Terminal *terminal)
{
    g_atomic_rc_box_release_full(terminal, clear);
}

json_t *terminal_state(const Terminal *terminal)
{
    return json_pack("{s:s, s:I, s:b, s:o?, s:s?, s:o?, s:I}", "id", terminal->id.text, "version",
                     (json_int_t)terminal->version, "running", terminal->running, "exit_code",
                     terminal->running ? NULL : json_integer(terminal->exit_code), "reason",
                     terminal->running ? NULL : terminal->reason, "result",
                     json_deep_copy(terminal->result), "log_bytes", (json_int_t)terminal->log.end);
}

void terminal_begin_task(Terminal *terminal, Marker *marker)
{
    g_clear_pointer(&terminal->marker, marker_free);
    terminal->marker = marker;
    /* An answer to a command's question is part of that command. */
    if (terminal->command != COMMAND_NONE && !terminal->result)
        return;

    json_decref(g_steal_pointer(&terminal->result));
    terminal->task++;
    terminal->task_offset = terminal->log.end;
    terminal->version++;
    g_cond_broadcast(&terminal->changed);
}

void terminal_finish_task(Terminal *terminal, const char *by, int exit_code, const char *message)
{
    if (terminal->result)
        return;
    g_clear_pointer(&terminal->marker, marker_free);
    terminal->result =
        json_pack("{s:s, s:o?, s:s?, s:I, s:I}", "by", by, "exit_code",
                  exit_code < 0 ? NULL : json_integer(exit_code), "message", message, "offset",
                  (json_int_t)terminal->task_offset, "end_offset", (json_int_t)terminal->log.end);
    terminal->version++;
    g_cond_broadcast(&terminal->changed);
}

void terminal_stop(Terminal *terminal, const char *reason)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    if (!terminal->running || terminal->reason)
        return;
    terminal->reason = g_strdup(reason);
    eventfd_write(terminal->stop_fd, 1);
}
