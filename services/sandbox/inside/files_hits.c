#include "services/sandbox/inside/files_hits.h"

#include "common/text.h"

/* The line is ./PATH, a NUL, NUMBER:TEXT, and the line feed at end. */
static json_t *parse_hit(const char *start, const char *end)
{
    const char *gap = memchr(start, '\0', (size_t)(end - start));
    if (!gap || strncmp(start, "./", 2) != 0 || !g_ascii_isdigit(gap[1]))
        return NULL;
    char *colon = NULL;
    int64_t line = g_ascii_strtoll(gap + 1, &colon, 10);
    if (*colon != ':')
        return NULL;

    g_autofree char *path = text_from_bytes(start + 2, (size_t)(gap - start - 2));
    g_autofree char *text =
        text_from_bytes(colon + 1, (size_t)(end - colon - 1) - (end[-1] == '\r'));
    return json_pack("{s:s, s:I, s:s}", "path", path, "line", (json_int_t)line, "text", text);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(json_get_text(a, "path"), json_get_text(b, "path"));
}

json_t *hits_parse(const char *bytes, size_t length)
{
    g_autoptr(GList) hits = NULL;
    const char *end = bytes + length;
    for (const char *stop = NULL; (stop = memchr(bytes, '\n', (size_t)(end - bytes)));
         bytes = stop + 1) {
        json_t *hit = parse_hit(bytes, stop);
        if (hit)
            hits = g_list_prepend(hits, hit);
    }

    /* Files come in any order, but each one's lines in theirs, which the sort keeps. */
    hits = g_list_sort(g_list_reverse(hits), by_path);
    json_t *list = json_array();
    for (const GList *link = hits; link; link = link->next)
        json_array_append_new(list, link->data);
    return list;
}
