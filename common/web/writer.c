#include "common/web/writer.h"

#include "common/text.h"

Writer writer_make(void)
{
    return (Writer){ .text = g_string_new(NULL), .owed_marks = g_string_new(NULL) };
}

void writer_owe_newlines(Writer *writer, int n)
{
    writer->owed_newlines = MAX(writer->owed_newlines, n);
}

static void pay(Writer *writer)
{
    GString *text = writer->text;
    bool at_line_start = text->len == 0 || text->str[text->len - 1] == '\n';
    if (text->len > 0 && writer->owed_newlines > 0)
        g_string_append_len(text, "\n\n", writer->owed_newlines - at_line_start);
    else if (writer->owed_space && !at_line_start)
        g_string_append_c(text, ' ');
    if (writer->owed_marks->len > 0) {
        g_string_append(text, writer->owed_marks->str);
        g_string_truncate(writer->owed_marks, 0);
    }
    writer->owed_newlines = 0;
    writer->owed_space = false;
}

void writer_write_len(Writer *writer, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (writer->n_verbatim == 0 && g_ascii_isspace(text[i])) {
            writer->owed_space = true;
        } else if (text[i] != '\r') {
            pay(writer);
            g_string_append_c(writer->text, text[i]);
        }
    }
}

void writer_write(Writer *writer, const char *text)
{
    writer_write_len(writer, text, strlen(text));
}

char *writer_finish(Writer *writer)
{
    char *text = text_from_bytes(writer->text->str, writer->text->len);
    g_string_free(writer->text, true);
    g_string_free(writer->owed_marks, true);
    return text;
}
