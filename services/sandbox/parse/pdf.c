/* pdf.c - Has pdftotext read the PDF that is this process's standard input. */
#include "common/text.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/parse/parse.h"

#include <sys/wait.h>

/* Without -layout, columns come out one after the other, so sentences stay whole. */
static bool run_pdftotext(GString *output, bool *succeeded, GError **error)
{
    static const char *const argv[] = { "pdftotext",       "-q", "-enc", "UTF-8",
                                        "/proc/self/fd/0", "-",  NULL };
    GPid pid = 0;
    g_auto(Descriptor) pipe = -1;
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_CHILD_INHERITS_STDIN,
                                  NULL, NULL, &pid, NULL, &pipe, NULL, error))
        return false;

    bool was_read = descriptor_read(pipe, output, PARSE_MAX_TEXT_BYTES);
    bool is_too_long = output->len > PARSE_MAX_TEXT_BYTES;
    if (!was_read || is_too_long)
        kill(pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);
    *succeeded = is_too_long || (was_read && status == 0);
    return true;
}

/* pdftotext ends each page with a form feed. */
static bool take_pages(const GString *output, Parsed *parsed, GError **error)
{
    g_autofree char *text = text_from_bytes(output->str, output->len);
    int n_pages = 0;
    int n_blank = 0;
    for (const char *page = text; *page; n_pages++) {
        const char *end = strchrnul(page, '\f');
        n_blank += page + strspn(page, " \n") >= end;
        page = *end ? end + 1 : end;
    }
    if (n_blank == n_pages)
        return fail(
            error, APP_ERROR_INVALID,
            "This PDF has no text; it may be a scan. Run it through OCR, and add the result.");
    if (n_blank > 0)
        parsed->note = g_strdup_printf(
            "No text was found on %d of its %d pages, which may be scans.", n_blank, n_pages);

    bool drops_last = g_str_has_suffix(text, "\f") && output->len <= PARSE_MAX_TEXT_BYTES;
    g_string_append_len(parsed->text, text, (gssize)strlen(text) - drops_last);
    return true;
}

bool parse_pdf(const GString *bytes, Parsed *parsed, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    bool succeeded = false;
    if (!run_pdftotext(output, &succeeded, error))
        return false;
    if (succeeded)
        return take_pages(output, parsed, error);
    if (memmem(bytes->str, bytes->len, "/Encrypt", strlen("/Encrypt")))
        return fail(error, APP_ERROR_INVALID,
                    "This PDF is encrypted. Save a copy without its password, and add that.");
    return fail(error, APP_ERROR_INVALID, "This PDF is damaged, and cannot be read.");
}
