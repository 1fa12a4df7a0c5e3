#include "services/storage/backup/commands.h"

#include "common/backend/link.h"
#include "common/settings.h"
#include "services/storage/backup/backup.h"
#include "services/storage/backup/disk.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/passphrase.h"
#include "services/storage/backup/restore.h"
#include "services/storage/backup/shelf.h"
#include "services/storage/backup/sql.h"
#include "services/storage/backup/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

static struct {
    char *passphrase_file;
    char *backend;
    gboolean no_secrets;
    gboolean yes;
    gboolean undo;
    gboolean forget;
} options;

#define PASSPHRASE_OPTION                                                                          \
    {                                                                                              \
        "passphrase-file",                                                                         \
            .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.passphrase_file,                    \
            .description = "Read the passphrase from a file, not COVEY_BACKUP_PASSPHRASE",         \
            .arg_description = "FILE"                                                              \
    }

const GOptionEntry backup_options[] = {
    PASSPHRASE_OPTION,
    { "no-secrets", .arg = G_OPTION_ARG_NONE, .arg_data = &options.no_secrets,
      .description = "Use no passphrase, and leave out keys, passwords and tokens" },
    { 0 },
};

const GOptionEntry restore_options[] = {
    PASSPHRASE_OPTION,
    { "yes", 'y', .arg = G_OPTION_ARG_NONE, .arg_data = &options.yes,
      .description = "Do it, rather than say what it would do" },
    { "backend", .arg = G_OPTION_ARG_FILENAME, .arg_data = &options.backend,
      .description = "Bring back only the files on this backend, and replace none",
      .arg_description = "NAME" },
    { "undo", .arg = G_OPTION_ARG_NONE, .arg_data = &options.undo,
      .description = "Bring back what the last restore replaced" },
    { "forget", .arg = G_OPTION_ARG_NONE, .arg_data = &options.forget,
      .description = "Delete what the last restore replaced" },
    { 0 },
};

static const Output *unfinished;

static void on_signal(int number)
{
    if (unfinished)
        output_abandon(unfinished);
    raise(number);
}

static json_t *write_or_clean_up(PGconn *pg, Backup *backup, Output *output, GError **error)
{
    const struct sigaction action = { .sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND };
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    unfinished = output;
    json_auto_t *summary = backup_write(pg, backup, output->fd, error);
    bool saved = summary && output_commit(output, error);
    unfinished = NULL;
    return saved ? g_steal_pointer(&summary) : NULL;
}

/* There an agent could read it, and it would contain itself. */
static bool check_destination(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *folder = realpath(parent, NULL);
    g_autofree char *folders = realpath(settings.sandbox_folders ?: "", NULL);
    g_autofree char *prefix = folders ? g_strconcat(folders, "/", NULL) : NULL;
    return g_str_equal(path, "-") || !folder || !prefix || !g_str_has_prefix(folder, prefix) ||
           fail(error, APP_ERROR_INVALID, "An archive may not go among the sandbox's folders.");
}

bool backup_command(char **arguments, GError **error)
{
    const char *path = arguments[0];
    g_autofree char *passphrase = NULL;
    if (options.no_secrets && options.passphrase_file)
        return fail(error, APP_ERROR_INVALID, "Give --no-secrets or a passphrase, not both.");
    if ((path && !check_destination(path, error)) ||
        (!options.no_secrets && !passphrase_choose(options.passphrase_file, &passphrase, error)))
        return false;

    g_autoptr(PGconn) pg = pool_connect(error);
    if (!pg || !sql_take_turn(pg, true, error))
        return false;
    g_autoptr(Output) output = path ? output_open(path, error) : shelf_open(SHELF_MANUAL, error);
    g_autoptr(GError) obstacle = NULL;
    link_visit(pg, &obstacle);
    Backup backup = { passphrase, .obstacle = obstacle ? obstacle->message : NULL,
                      .progress = { .shown = true } };
    json_auto_t *summary = output ? write_or_clean_up(pg, &backup, output, error) : NULL;
    if (!summary || !sql_audit(pg, "backups create", NULL, error))
        return false;

    manifest_tell(summary);
    g_message(passphrase ? "It is encrypted, and holds the master key. Keep the passphrase safe."
                         : "It is not encrypted, so it holds no key, password or token. For those, "
                           "set COVEY_BACKUP_PASSPHRASE or use --passphrase-file.");
    if (output->name) {
        g_autofree char *folder = path ? NULL : realpath(settings.backups, NULL);
        g_autofree char *shelved = g_build_filename(folder ?: "", output->name, NULL);
        g_print("%s\n", path ?: shelved);
    }
    return manifest_check_whole(summary, error);
}

/* A bare name may also be that of an archive on the shelf. */
static int open_archive(const char *path, GError **error)
{
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT && settings.backups && !strchr(path, '/')) {
        g_autofree char *shelved = g_build_filename(settings.backups, path, NULL);
        fd = open(shelved, O_RDONLY | O_CLOEXEC);
    }
    if (fd < 0)
        disk_fail(error, "Cannot read %s", path);
    return fd;
}

bool restore_command(char **arguments, GError **error)
{
    const char *path = arguments[0];
    if ((path != NULL) + options.undo + options.forget != 1)
        return fail(error, APP_ERROR_INVALID, "Give one of these: an archive, --undo or --forget.");
    if (options.backend && !(path && options.yes))
        return fail(error, APP_ERROR_INVALID, "--backend needs an archive and --yes.");
    if (!path)
        return (options.undo ? undo_restore : undo_forget)(options.yes, error);

    g_auto(Descriptor) fd = open_archive(path, error);
    g_autoptr(EnvelopeReader) envelope = fd < 0 ? NULL : envelope_reader_new(fd, error);
    if (!envelope || !passphrase_unlock(envelope, options.passphrase_file, error))
        return false;
    return options.backend ? restore_backend(envelope, options.backend, error)
                           : (options.yes ? restore_apply : restore_preview)(envelope, error);
}
