#include "services/sandbox/inside/files.h"

#include "common/text.h"
#include "services/sandbox/inside/files_verbs.h"

#include <sysexits.h>

static const struct {
    const char *name;
    FileVerb *run;
} verbs[] = {
    { "read_file", files_read }, { "write_file", files_write },
    { "edit_file", files_edit }, { "list_files", files_list },
    { "glob", files_glob },      { "grep", files_grep },
    { "send_file", files_send }, { "instructions", files_instructions },
};

static FileVerb *find_verb(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(name, verbs[i].name))
            return verbs[i].run;
    return NULL;
}

void file_answer_clear(FileAnswer *answer)
{
    g_autoptr(GString) text = answer->text;
    g_autoptr(GString) diff = answer->diff;
    g_autoptr(GString) file = answer->file;
    g_free(answer->path);
}

static void set_text(json_t *object, const char *key, const char *bytes, size_t length)
{
    g_autofree char *text = text_from_bytes(bytes, length);
    json_object_set_new(object, key, json_string(text));
}

static bool print_answer(const FileAnswer *answer, const GError *error)
{
    json_auto_t *head = json_pack("{s:b}", "has_file", answer->file != NULL);
    set_text(head, "text", answer->text->str, answer->text->len);
    if (answer->path)
        set_text(head, "path", answer->path, strlen(answer->path));
    if (answer->diff)
        set_text(head, "diff", answer->diff->str, answer->diff->len);
    if (error)
        set_text(head, "error", error->message, strlen(error->message));

    g_autofree char *line = json_format(head);
    puts(line);
    if (answer->file && !error)
        fwrite(answer->file->str, 1, answer->file->len, stdout);
    return fflush(stdout) == 0 && !ferror(stdout);
}

int files_main(int argc, char **argv)
{
    FileVerb *verb = argc == 2 ? find_verb(argv[1]) : NULL;
    json_auto_t *arguments = verb ? json_loadf(stdin, 0, NULL) : NULL;
    if (!arguments) {
        fputs("Usage: covey-inside files VERB < ARGUMENTS.json\n", stderr);
        return EX_USAGE;
    }

    g_autoptr(GError) error = NULL;
    g_auto(FileAnswer) answer = { .text = g_string_new(NULL) };
    verb(arguments, &answer, &error);
    return print_answer(&answer, error) ? EX_OK : EX_IOERR;
}
