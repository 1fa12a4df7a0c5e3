#include "services/sandbox/inside/code/findings.h"

#include "common/text.h"

static int compare_numbers(const json_t *a, const json_t *b, const char *key)
{
    return (json_get_int(a, key) > json_get_int(b, key)) -
           (json_get_int(a, key) < json_get_int(b, key));
}

static int compare_items(const void *first, const void *second)
{
    const json_t *a = *(json_t *const *)first;
    const json_t *b = *(json_t *const *)second;
    int order = compare_numbers(a, b, "rank");
    order = order ?: g_strcmp0(json_get_text(a, "path"), json_get_text(b, "path"));
    order = order ?: compare_numbers(a, b, "line");
    return order ?: compare_numbers(a, b, "column");
}

json_t *findings_new(json_t *items, size_t max_items)
{
    json_auto_t *all = items;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(all); i++)
        g_ptr_array_add(sorted, json_array_get(all, i));
    g_ptr_array_sort(sorted, compare_items);

    json_t *kept = json_array();
    for (size_t i = 0; i < MIN(sorted->len, max_items); i++) {
        json_object_del(sorted->pdata[i], "rank");
        json_array_append(kept, sorted->pdata[i]);
    }
    json_t *findings =
        json_pack("{s:o, s:b, s:n}", "items", kept, "more", sorted->len > max_items, "note");
    if (sorted->len > max_items)
        findings_note(findings, "These are the first %zu of %u.", max_items, sorted->len);
    return findings;
}

void findings_note(json_t *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *before = json_get_text(findings, "note");
    json_object_set_new(findings, "note",
                        before ? json_sprintf("%s %s", before, sentence) : json_string(sentence));
}

json_t *findings_text(const char *bytes, size_t max_chars)
{
    g_autofree char *text = text_from_bytes(bytes ?: "", strlen(bytes ?: ""));
    g_autofree char *line = text_summary(text, max_chars);
    return json_string(line);
}
