#include "services/sandbox/inside/files.h"

#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_verbs.h"

#include <sysexits.h>

typedef struct {
    const char *name;
    FileVerb *run;
    bool for_model;
} Verb;

static const Verb verbs[] = {
    { "read_file", files_read, true },
    { "write_file", files_write, true },
    { "edit_file", files_edit, true },
    { "list_files", files_list, true },
    { "glob", files_glob, true },
    { "grep", files_grep, true },
    { "send_file", files_send, true },
    { "instructions", files_instructions, true },
    { "browse", files_browse, false },
    { "open", files_open, false },
    { "save", files_save, false },
    { "upload", files_upload, false },
    { "download", files_send, false },
    { "search", files_search, false },
    { "outline", files_outline, false },
    { "find_symbol", files_find_symbol, false },
    { "map", files_map, false },
    { "make_folder", files_make_folder, false },
    { "move", files_move, false },
    { "delete", files_delete, false },
    { "begin_command", files_begin_command, false },
    { "end_command", files_end_command, false },
    { "edits", files_edits, false },
    { "diff", files_diff, false },
    { "revert", files_revert, false },
};

static const Verb *find_verb(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(name, verbs[i].name))
            return &verbs[i];
    return NULL;
}

void file_answer_clear(FileAnswer *answer)
{
    g_autoptr(GString) text = answer->text;
    g_autoptr(GString) diff = answer->diff;
    g_autoptr(GString) file = answer->file;
    json_decref(answer->data);
    g_free(answer->path);
}

static void set_text(json_t *object, const char *key, const char *bytes, size_t length)
{
    json_object_set_new(object, key, json_from_bytes(bytes, length));
}

static bool print_answer(const FileAnswer *answer, const GError *error)
{
    json_auto_t *head = json_pack("{s:b}", "has_file", answer->file != NULL);
    set_text(head, "text", answer->text->str, answer->text->len);
    if (answer->path)
        set_text(head, "path", answer->path, strlen(answer->path));
    if (answer->diff)
        set_text(head, "diff", answer->diff->str, answer->diff->len);
    if (answer->data)
        json_object_set(head, "data", answer->data);
    if (error) {
        set_text(head, "error", error->message, strlen(error->message));
        json_object_set_new(head, "status", json_integer(error_status(error)));
    }

    g_autofree char *line = json_format(head);
    puts(line);
    if (answer->file && !error)
        fwrite(answer->file->str, 1, answer->file->len, stdout);
    return fflush(stdout) == 0 && !ferror(stdout);
}

int files_main(int argc, char **argv)
{
    const Verb *verb = argc == 2 ? find_verb(argv[1]) : NULL;
    json_auto_t *arguments = verb ? json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!arguments) {
        fputs("Usage: covey-inside files VERB < ARGUMENTS.json\n", stderr);
        return EX_USAGE;
    }

    g_autoptr(GError) error = NULL;
    g_auto(FileAnswer) answer = { .text = g_string_new(NULL) };
    if (!verb->for_model)
        disk_omit_advice();
    verb->run(arguments, &answer, &error);
    return print_answer(&answer, error) ? EX_OK : EX_IOERR;
}
