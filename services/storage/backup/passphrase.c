#include "services/storage/backup/passphrase.h"

#include "common/secret.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/storage/backup/disk.h"
#include "services/storage/people/password.h"

#include <bsd/readpassphrase.h>
#include <fcntl.h>

enum { MIN_CHARS = 8, MAX_BYTES = 4096 };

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

/* As any editor saves it. */
static char *read_file(const char *path, GError **error)
{
    char text[MAX_BYTES + 2] = "";
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : disk_read(fd, text, MAX_BYTES + 1);
    if (length < 0) {
        disk_fail(error, "Cannot read the passphrase from %s", path);
        return NULL;
    }
    const char *line =
        g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    if (length > MAX_BYTES || !g_utf8_validate(text, length, NULL))
        return fail_null(error, APP_ERROR_INVALID, "%s must be UTF-8 text of at most %d bytes.",
                         path, MAX_BYTES);
    return g_strdup(line);
}

static char *first_line(const char *text)
{
    return text ? g_strndup(text, strcspn(text, "\r\n")) : NULL;
}

static char *ask(const char *prompt)
{
    char line[MAX_BYTES + 1];
    return g_strdup(readpassphrase(prompt, line, sizeof line, RPP_ECHO_OFF | RPP_REQUIRE_TTY));
}

bool passphrase_choose(const char *file, char **passphrase, GError **error)
{
    g_autofree char *text = file ? read_file(file, error) : NULL;
    *passphrase = file ? first_line(text) : g_strdup(settings.backup_passphrase);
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

/* Passes over words that are no master keys. */
static bool try_keys(EnvelopeReader *envelope, char **words)
{
    for (char **word = words; *word; word++) {
        g_autofree char *key = passphrase_from_key(*word);
        g_autofree char *check = secret_key_check(key);
        if (check && envelope_unlock(envelope, key))
            return true;
    }
    return false;
}

/* The text may be a passphrase, or a list of master keys. */
static bool try_text(EnvelopeReader *envelope, const char *text)
{
    g_autofree char *line = first_line(text);
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    return envelope_unlock(envelope, line) || try_keys(envelope, words);
}

static bool try_settings(EnvelopeReader *envelope)
{
    const char *given = settings.backup_passphrase;
    return (given && envelope_unlock(envelope, given)) || try_keys(envelope, settings.master_keys);
}

/* Whoever gives a passphrase counts on it to vouch for the archive. */
bool passphrase_unlock(EnvelopeReader *envelope, const char *file, GError **error)
{
    if (!envelope_is_encrypted(envelope))
        return !file || fail(error, APP_ERROR_INVALID,
                             "The archive is not encrypted, so no passphrase protects it. If you "
                             "expected that, leave out --passphrase-file.");
    if (!file && try_settings(envelope))
        return true;

    g_autofree char *given = file ? read_file(file, error) : NULL;
    if (file && !given)
        return false;
    if (!file && isatty(STDERR_FILENO))
        given = ask("The archive's passphrase: ");

    if (given && try_text(envelope, given))
        return true;
    return password_check_room(error) &&
           fail(error, APP_ERROR_INVALID,
                "The passphrase is %s. Give it in COVEY_BACKUP_PASSPHRASE or with "
                "--passphrase-file. For a backup that Covey took by itself without one, "
                "give the master.key of that time.",
                given || settings.backup_passphrase ? "wrong" : "missing");
}
