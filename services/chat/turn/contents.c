#include "services/chat/turn/contents.h"

enum { BLOCK_BYTES = 16 * 1024 };

typedef struct {
    Content content;
    bool is_borrowed; /* its strings are in the rows, and not among the copies */
} Entry;

struct Contents {
    GStringChunk *copies; /* NULL until there are any */
    int64_t version;
    int n_entries;
    Entry entries[];
};

static Entry read_entry(const PGresult *rows, int row)
{
    const char *calls = row_text(rows, row, "tool_calls");
    const Content content = {
        .version = row_int(rows, row, "version"),
        .text = row_text(rows, row, "text"),
        .replay = row_text(rows, row, "replay"),
        .tool_calls = calls ? json_loads(calls, 0, NULL) : NULL,
    };
    return (Entry){ content, .is_borrowed = true };
}

static Entry take_over(Entry *entry, GStringChunk *copies)
{
    Content content = entry->content;
    entry->content.tool_calls = NULL;
    if (entry->is_borrowed) {
        content.text = g_string_chunk_insert(copies, content.text);
        content.replay = content.replay ? g_string_chunk_insert(copies, content.replay) : NULL;
    }
    return (Entry){ content, .is_borrowed = false };
}

/* Both are in one order, but messages may have left the history meanwhile. */
static bool fill_gaps(Contents *contents, Contents *earlier)
{
    contents->copies = g_steal_pointer(&earlier->copies) ?: g_string_chunk_new(BLOCK_BYTES);
    for (int i = 0, known = 0; i < contents->n_entries; i++) {
        const Content *content = &contents->entries[i].content;
        if (content->text)
            continue;
        while (known < earlier->n_entries &&
               earlier->entries[known].content.version != content->version)
            known++;
        if (known == earlier->n_entries)
            return false;
        contents->entries[i] = take_over(&earlier->entries[known++], contents->copies);
    }
    return true;
}

Contents *contents_read(const PGresult *rows, Contents *earlier)
{
    g_autoptr(Contents) contents =
        g_malloc0(sizeof(Contents) + (size_t)PQntuples(rows) * sizeof(Entry));
    contents->n_entries = PQntuples(rows);
    for (int row = 0; row < contents->n_entries; row++) {
        contents->entries[row] = read_entry(rows, row);
        contents->version = MAX(contents->version, contents->entries[row].content.version);
    }
    return !earlier || fill_gaps(contents, earlier) ? g_steal_pointer(&contents) : NULL;
}

const Content *contents_at(const Contents *contents, int row)
{
    return &contents->entries[row].content;
}

int64_t contents_version(const Contents *contents)
{
    return contents->version;
}

void contents_free(Contents *contents)
{
    for (int i = 0; i < contents->n_entries; i++)
        json_decref(contents->entries[i].content.tool_calls);
    g_clear_pointer(&contents->copies, g_string_chunk_free);
    g_free(contents);
}
