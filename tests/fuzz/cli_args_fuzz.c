/* The first byte picks a real operation; the rest is its command line, a word to a line. */
#include "cli/args.h"
#include "cli/call.h"
#include "cli/status.h"

static char *read_name_as_content(const Field *field G_GNUC_UNUSED, const char *path,
                                  GError **error G_GNUC_UNUSED)
{
    return g_strdup(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const Spec *spec = spec_built_in();
    if (size == 0)
        return 0;

    const Operation *operation = spec_operation(spec, data[0] % spec->operations->len);
    g_autofree char *line = g_strndup((const char *)data + 1, size - 1);
    g_auto(GStrv) words = g_strsplit(line, "\n", -1);
    args_want_help(&operation->command, words);

    g_autoptr(GError) error = NULL;
    g_autoptr(Args) args = args_parse(&operation->command, words, read_name_as_content, &error);
    g_autofree char *target = args ? call_target(operation, args, &error) : NULL;
    g_assert(status_of(error) == (target ? STATUS_OK : STATUS_USAGE));
    g_assert(!target || (g_str_is_ascii(target) && !strpbrk(target, " #\r\n")));
    return 0;
}
