/* covey-parse - Turns a document into text, or an archive into a bundle, inside the sandbox. It is
 * apart from covey-inside so that commands do not pay for loading its libraries. */
#include "common/sandbox/parcel.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/parse/archive.h"
#include "services/sandbox/parse/parse.h"

#include <sysexits.h>

int main(int argc, char **argv)
{
    if (argc == 1)
        return archive_main();

    g_autoptr(GString) bytes = g_string_new(NULL);
    if ((argc != 2 && argc != 4) || !descriptor_read(STDIN_FILENO, bytes, PARSE_MAX_FILE_BYTES)) {
        g_printerr("Usage: covey-parse NAME [MEDIA_TYPE URL] < FILE\n");
        return EX_USAGE;
    }

    const Source source = {
        .bytes = bytes,
        .name = argv[1],
        .content_type = argc == 4 ? argv[2] : NULL,
        .url = argc == 4 ? argv[3] : NULL,
    };
    g_auto(Parsed) parsed = { 0 };
    g_autoptr(GError) error = NULL;
    json_auto_t *label = parse_document(&source, &parsed, &error)
                             ? json_pack("{s:s, s:s*, s:s*}", "format", parsed.format, "title",
                                         parsed.title, "note", parsed.note)
                             : json_pack("{s:s}", "error", error->message);
    g_autoptr(GString) parcel = parcel_new(label);
    if (!error)
        g_string_append(parcel, parsed.text->str);
    return descriptor_write(STDOUT_FILENO, parcel) ? EX_OK : EX_IOERR;
}
