/* files_read.c - The verbs that read one file. */
#include "common/media.h"
#include "common/sandbox/files.h"
#include "common/text.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_program.h"
#include "services/sandbox/inside/files_text.h"
#include "services/sandbox/inside/files_verbs.h"

/* In base64 this is 5 MB, past which some providers refuse the whole request. */
enum { MAX_IMAGE_BYTES = 3750000 };

static GString *load(const char *path, FileAnswer *answer, GError **error)
{
    answer->path = disk_resolve(path, error);
    return answer->path ? disk_load(answer->path, error) : NULL;
}

/* pdftotext ends each page with a form feed. */
static GString *label_pages(const GString *text)
{
    GString *labelled = g_string_sized_new(text->len);
    const char *end = text->str + text->len;
    int number = 1;
    for (const char *page = text->str; page < end; number++) {
        const char *stop = memchr(page, '\f', (size_t)(end - page)) ?: end;
        g_string_append_printf(labelled, "[Page %d]\n", number);
        g_string_append_len(labelled, page, stop - page);
        page = stop + 1;
    }
    return labelled;
}

static bool show_pdf(const GString *pdf, LineRange range, FileAnswer *answer, GError **error)
{
    const Program pdftotext = {
        .argv =
            (const char *[]){ "pdftotext", "-layout", "-enc", "UTF-8", PROGRAM_INPUT_0, "-", NULL },
        .inputs = { pdf },
        .max_bytes = FILES_MAX_BYTES,
    };
    g_autoptr(GString) text = program_run(&pdftotext, error);
    if (!text)
        return false;
    if (text->len > FILES_MAX_BYTES)
        return fail(error, APP_ERROR_TOO_LARGE,
                    "The text of %s is over %d MiB. Take some pages with pdftotext -f and -l.",
                    answer->path, FILES_MAX_MIB);
    if (strspn(text->str, " \n\f") == text->len)
        return fail(error, APP_ERROR_INVALID,
                    "%s has no text; it may be a scan. To see its pages, make images of them with "
                    "pdftoppm -png, and read those.",
                    answer->path);

    g_autoptr(GString) labelled = label_pages(text);
    return content_show(labelled, range, answer->text, error);
}

bool files_read(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_autoptr(GString) content = load(json_get_text(arguments, "path"), answer, error);
    if (!content)
        return false;

    const LineRange range = {
        .first = MAX(json_get_int(arguments, "start_line"), 1),
        .last = json_get_int(arguments, "end_line"),
        .max_bytes = files_room(arguments),
    };
    const char *media_type = media_recognise(content->str, content->len);
    if (!media_type) {
        if (content->len == 0)
            g_string_append(answer->text, "[The file is empty.]");
        return content_check_text(content, answer->path, error) &&
               content_show(content, range, answer->text, error);
    }
    if (g_str_equal(media_type, MEDIA_PDF))
        return show_pdf(content, range, answer, error);

    if (content->len > MAX_IMAGE_BYTES)
        return fail(
            error, APP_ERROR_TOO_LARGE,
            "%s has %zu bytes, and you can be shown images of up to %d. Make a smaller copy.",
            answer->path, content->len, MAX_IMAGE_BYTES);
    g_string_printf(answer->text, "%s is an image (%s), and is attached.", answer->path,
                    media_type);
    answer->file = g_steal_pointer(&content);
    return true;
}

bool files_send(const json_t *arguments, FileAnswer *answer, GError **error)
{
    answer->file = load(json_get_text(arguments, "path"), answer, error);
    if (answer->file)
        g_string_printf(answer->text, "The person can now download %s (%zu bytes).", answer->path,
                        answer->file->len);
    return answer->file != NULL;
}

/* Leaves the answer without text if the file has none. */
static bool read_instructions(const char *name, size_t room, FileAnswer *answer, GError **error)
{
    g_clear_pointer(&answer->path, g_free);
    g_autoptr(GString) content = load(name, answer, error);
    if (!content || !content_check_text(content, name, error))
        return false;

    g_autofree char *text = text_from_bytes(content->str, MIN(content->len, 4 * room));
    text_append_file(answer->text, text);
    if (text_is_blank(answer->text->str)) {
        g_string_truncate(answer->text, 0);
    } else if (answer->text->len > room || content->len > 4 * room) {
        g_string_truncate(answer->text, text_fit(answer->text->str, room));
        g_string_append_printf(
            answer->text, "\n[It goes on: use read_file with start_line %" G_GINT64_FORMAT ".]",
            content_count_lines(answer->text->str, answer->text->len));
    }
    return true;
}

bool files_instructions(const json_t *arguments, FileAnswer *answer, GError **error)
{
    struct stat status = { 0 };
    g_auto(Descriptor) top = disk_open(".", &status, error);
    g_autoptr(GPtrArray) names = top < 0 ? NULL : disk_names(top, ".", error);
    if (!names)
        return false;

    static const char *const wanted[] = { "AGENTS.md", "CLAUDE.md" };
    const size_t room = (size_t)json_get_int(arguments, "max_bytes"); /* any note is extra */
    g_autoptr(GError) first = NULL;
    for (size_t rank = 0; rank < G_N_ELEMENTS(wanted); rank++)
        for (size_t i = 0; i < names->len && answer->text->len == 0; i++)
            if (g_ascii_strcasecmp(names->pdata[i], wanted[rank]) == 0)
                read_instructions(names->pdata[i], room, answer, first ? NULL : &first);
    if (!first || answer->text->len > 0)
        return true;
    g_propagate_error(error, g_steal_pointer(&first));
    return false;
}
