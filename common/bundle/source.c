#include "common/bundle/source.h"

#include "common/sandbox/sandbox.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/web/url.h"

enum {
    UNPACK_MS = 30 * 1000,
    FETCH_MS = 120 * 1000,
    MAX_OUTPUT_BYTES = BUNDLE_MAX_BYTES + BUNDLE_MAX_BYTES / 4, /* with room for the headers */
    COMPLAINT_CHARS = 300,
    SHA1_DIGITS = 40,
};

/* Given the address, the commit, the folder and the marker, prints a tar or nothing. Its input is
 * any further authority to trust. Neither the person's own settings nor the repository's attributes
 * have a say in it, so a commit always gives the same files. */
static const char fetch_script[] =
    "set -e -o pipefail\n"
    "export HOME=/tmp GIT_TERMINAL_PROMPT=0 GIT_ALLOW_PROTOCOL=http:https\n"
    "export GIT_SSL_CAINFO=/tmp/authorities\n"
    "cat /etc/ssl/certs/ca-certificates.crt - >$GIT_SSL_CAINFO\n"
    "git init --quiet --bare /tmp/repository; cd /tmp/repository; mkdir -p info\n"
    "echo '* -export-ignore -export-subst -text -ident' >info/attributes\n"
    "git fetch --quiet --depth=1 --no-tags -- \"$1\" \"$2\"\n"
    "git ls-tree -r -z --name-only \"$2:$3\" | sed -znE \"s,(^|/)${4//./[.]}$,,I; T; s,^$,.,; p\" |\n"
    "    xargs -0 -r -x -n 100000 git --literal-pathspecs archive --format=tar \"$2:$3\" --";

/* Returns the command's output. What it says on failing goes after the words in failure. */
static GBytes *run(const Id *person, SandboxCommand command, const char *failure, GError **error)
{
    command.folder.id = *person;
    command.person = *person;
    command.max_output = MAX_OUTPUT_BYTES;
    g_auto(SandboxResult) result = { 0 };
    if (!sandbox_run(&command, NULL, &result, error))
        return NULL;
    if (result.exit_code == 0 && !result.limit_hit)
        return g_string_free_to_bytes(g_steal_pointer(&result.output));
    if (result.output->len + result.errors->len >= MAX_OUTPUT_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "%s The files may come to at most %d MiB.",
                         failure, BUNDLE_MAX_MIB);

    g_autofree char *errors = text_from_bytes(result.errors->str, result.errors->len);
    g_autofree char *complaint = text_summary(result.limit_hit ?: errors, COMPLAINT_CHARS);
    return fail_null(error, APP_ERROR_INVALID, "%s %s", failure, complaint);
}

static Bundle *unpack(const Id *person, GBytes *archive, const char *failure, GError **error)
{
    const SandboxCommand command = {
        .argv = (const char *[]){ SANDBOX_PARSER, NULL },
        .input = archive,
        .timeout_ms = UNPACK_MS,
    };
    g_autoptr(GBytes) packed = run(person, command, failure, error);
    return packed ? bundle_unpack(packed, error) : NULL;
}

Bundle *bundle_from_upload(const Id *person, GBytes *upload, GError **error)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(upload, &size);
    if (size > strlen(BUNDLE_MAGIC) && memcmp(bytes, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) == 0)
        return bundle_unpack(upload, error);
    if (size > MAX_OUTPUT_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "The files may come to at most %d MiB.",
                         BUNDLE_MAX_MIB);
    return unpack(person, upload, "The archive is refused.", error);
}

Bundle *bundle_from_git(const Id *person, const GitSource *source, GError **error)
{
    if (strlen(source->commit) != SHA1_DIGITS ||
        strspn(source->commit, "0123456789abcdefABCDEF") != SHA1_DIGITS)
        return fail_null(error, APP_ERROR_INVALID,
                         "Give the commit's whole hash, of 40 digits: a branch or a tag can move.");
    g_autoptr(GUri) url = url_parse(source->url, NULL, error);
    const char *given = source->path ?: "";
    g_autofree char *path = url ? bundle_clean_path(given + strspn(given, "/"), error) : NULL;
    if (!path)
        return NULL;

    g_autofree char *address = url_format(url);
    const char *pem = settings.sandbox_git_ca ?: "";
    g_autoptr(GBytes) authority = g_bytes_new_static(pem, strlen(pem));
    const SandboxCommand command = {
        .argv = (const char *[]){ "bash", "-c", fetch_script, "git", address, source->commit, path,
                                  source->marker, NULL },
        .input = authority,
        .timeout_ms = FETCH_MS,
        .network = true,
    };
    g_autoptr(GBytes) tar = run(person, command, "Git cannot fetch that.", error);
    if (!tar)
        return NULL;
    if (g_bytes_get_size(tar) == 0)
        return bundle_new();
    return unpack(person, tar, "The repository is refused; a `path` would take only part of it.",
                  error);
}
