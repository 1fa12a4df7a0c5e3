#include "cli/input.h"

#include "cli/terminal.h"
#include "common/error.h"
#include "common/text.h"

#include <bsd/readpassphrase.h>
#include <errno.h>

enum { MAX_MIB = 50, MAX_BYTES = MAX_MIB << 20, CHUNK_BYTES = 1 << 16, MAX_LINE_BYTES = 8192 };

static void close_file(FILE *file)
{
    if (file != stdin)
        fclose(file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, close_file)

static bool is_standard_input(const char *path)
{
    return g_str_equal(path, "-");
}

char *input_name(const char *path)
{
    return g_filename_display_basename(is_standard_input(path) ? "stdin" : path);
}

static void *refuse(GError **error, const char *path, const char *cause)
{
    return fail_null(error, APP_ERROR_INVALID, "Cannot read %s: %s.",
                     is_standard_input(path) ? "standard input" : path, cause);
}

static FILE *open_file(const char *path, GError **error)
{
    FILE *file = is_standard_input(path) ? stdin : fopen(path, "re");
    return file ? file : refuse(error, path, g_strerror(errno));
}

GBytes *input_bytes(const char *path, GError **error)
{
    g_autoptr(FILE) file = open_file(path, error);
    if (!file)
        return NULL;

    g_autoptr(GString) bytes = g_string_new(NULL);
    while (!feof(file) && !ferror(file) && bytes->len <= MAX_BYTES) {
        char chunk[CHUNK_BYTES];
        g_string_append_len(bytes, chunk, (gssize)fread(chunk, 1, sizeof chunk, file));
    }
    if (ferror(file))
        return refuse(error, path, g_strerror(errno));
    if (bytes->len > MAX_BYTES) {
        g_autofree char *cause = g_strdup_printf("it is over the limit of %d MiB", MAX_MIB);
        return refuse(error, path, cause);
    }
    return g_string_free_to_bytes(g_steal_pointer(&bytes));
}

char *input_decode(const char *bytes, size_t length, const char *path, GError **error)
{
    if (!g_utf8_validate_len(bytes, length, NULL))
        return refuse(error, path, "it is not UTF-8 text; save it as UTF-8");

    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = length >= mark && memcmp(bytes, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    while (length > start && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r'))
        length--;

    GString *text = g_string_sized_new(length);
    for (size_t i = start; i < length; i++) {
        if (bytes[i] != '\r')
            g_string_append_c(text, bytes[i]);
        else if (bytes[i + 1] != '\n')
            g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

char *input_text(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = input_bytes(path, error);
    if (!bytes)
        return NULL;
    return input_decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), path, error);
}

static char *read_line(const char *path, GError **error)
{
    g_autoptr(FILE) file = open_file(path, error);
    if (!file)
        return NULL;

    g_autoptr(GString) line = g_string_new(NULL);
    for (int byte = getc(file); byte != EOF && byte != '\n'; byte = getc(file))
        if (g_string_append_c(line, (char)byte)->len > MAX_LINE_BYTES)
            return refuse(error, path, "its line is too long");
    if (ferror(file))
        return refuse(error, path, g_strerror(errno));
    if (feof(file) && line->len == 0)
        return refuse(error, path, "it has no more lines");
    return input_decode(line->str, line->len, path, error);
}

char *input_secret(const char *path, const char *name, GError **error)
{
    if (!is_standard_input(path) || !terminal_is(stdin))
        return read_line(path, error);

    g_autofree char *prompt = g_strdelimit(g_strconcat(name, ": ", NULL), "_", ' ');
    prompt[0] = g_ascii_toupper(prompt[0]);
    char line[MAX_LINE_BYTES];
    if (!readpassphrase(prompt, line, sizeof line, RPP_ECHO_OFF))
        return refuse(error, path, g_strerror(errno));
    return input_decode(line, strlen(line), path, error);
}

char *input_ask(const char *question, const char *fallback, GError **error)
{
    g_autofree char *prompt = fallback ? g_strdup_printf("%s [%s]: ", question, fallback)
                                       : g_strdup_printf("%s: ", question);
    for (;;) {
        terminal_write(stderr, prompt);
        g_autofree char *answer = read_line("-", error);
        if (!answer || *g_strstrip(answer))
            return g_steal_pointer(&answer);
        if (fallback)
            return g_strdup(fallback);
    }
}
