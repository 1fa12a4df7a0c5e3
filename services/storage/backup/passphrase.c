#include "services/storage/backup/passphrase.h"

#include "common/settings.h"
#include "services/storage/backup/disk.h"

#include <bsd/readpassphrase.h>
#include <fcntl.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MIN_CHARS = 8, MAX_BYTES = 1024 };

bool passphrase_check(const char *passphrase, GError **error)
{
    return g_utf8_strlen(passphrase, -1) >= MIN_CHARS ||
           fail(error, APP_ERROR_INVALID, "A backup's passphrase needs at least %d characters.",
                MIN_CHARS);
}

char *passphrase_from_key(const char *master_key)
{
    return g_strstrip(g_ascii_strdown(master_key, -1));
}

/* Its first line, as any editor saves it. */
static char *read_file(const char *path, GError **error)
{
    char text[MAX_BYTES + 2] = "";
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : disk_read(fd, text, MAX_BYTES + 1);
    if (length < 0) {
        disk_fail(error, "Cannot read the passphrase from %s", path);
        return NULL;
    }
    const char *line = g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + 3 : text;
    if (length > MAX_BYTES || !g_utf8_validate(text, length, NULL))
        return fail_null(error, APP_ERROR_INVALID, "%s must be UTF-8 text of at most %d bytes.",
                         path, MAX_BYTES);
    return g_strndup(line, strcspn(line, "\r\n"));
}

static char *ask(const char *prompt)
{
    char line[MAX_BYTES + 1];
    return g_strdup(readpassphrase(prompt, line, sizeof line, RPP_ECHO_OFF | RPP_REQUIRE_TTY));
}

bool passphrase_choose(const char *file, char **passphrase, GError **error)
{
    *passphrase = file ? read_file(file, error) : g_strdup(settings.backup_passphrase);
    if (file || *passphrase)
        return *passphrase != NULL;
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return true;

    g_autofree char *first = ask("Passphrase (or none, for a backup without secrets): ");
    if (!first || !*first)
        return true;
    g_autofree char *second = ask("The same again: ");
    if (g_strcmp0(first, second) != 0)
        return fail(error, APP_ERROR_INVALID, "The two passphrases differ.");
    *passphrase = g_steal_pointer(&first);
    return true;
}

static bool try_settings(EnvelopeReader *envelope)
{
    if (settings.backup_passphrase && envelope_unlock(envelope, settings.backup_passphrase))
        return true;
    for (char **key = settings.master_keys; *key; key++) {
        g_autofree char *passphrase = passphrase_from_key(*key);
        if (envelope_unlock(envelope, passphrase))
            return true;
    }
    return false;
}

bool passphrase_unlock(EnvelopeReader *envelope, const char *file, GError **error)
{
    if (!envelope_is_locked(envelope) || (!file && try_settings(envelope)))
        return true;

    g_autofree char *given = NULL;
    if (file && !(given = read_file(file, error)))
        return false;
    if (!file && isatty(STDERR_FILENO))
        given = ask("The archive's passphrase: ");

    return (given && envelope_unlock(envelope, given)) ||
           fail(error, APP_ERROR_INVALID,
                "The passphrase is %s. Give it in COVEY_BACKUP_PASSPHRASE or with "
                "--passphrase-file. That of a backup that Covey took by itself may be the master "
                "key that it had then.",
                given || settings.backup_passphrase ? "wrong" : "missing");
}
