#include "services/chat/model/tool_list.h"

#include "services/chat/model/plain_schema.h"

enum { MAX_ENTRIES = 4096 };

typedef struct {
    const Wire *wire;
    bool is_plain;
    PromptTool tool; /* in the table it holds a reference, so that the address means one schema */
    char *text;
} Entry;

static GMutex lock;
static GHashTable *entries;

static guint entry_hash(const void *data)
{
    const Entry *entry = data;
    return g_str_hash(entry->tool.name);
}

static gboolean entry_equal(const void *one, const void *other)
{
    const Entry *a = one;
    const Entry *b = other;
    return a->wire == b->wire && a->is_plain == b->is_plain &&
           a->tool.parameters == b->tool.parameters && g_str_equal(a->tool.name, b->tool.name) &&
           g_str_equal(a->tool.description, b->tool.description);
}

static void entry_free(void *data)
{
    Entry *entry = data;
    g_free((char *)entry->tool.name);
    g_free((char *)entry->tool.description);
    json_decref((json_t *)entry->tool.parameters);
    g_free(entry->text);
    g_free(entry);
}

/* llama.cpp turns a schema into a grammar, which fails to compile with a length of 2,000 or more.
 * A model that oversteps one is told so, and every request is the shorter for it. */
static void drop_lengths(json_t *schema)
{
    if (json_is_integer(json_object_get(schema, "maxLength")))
        json_object_del(schema, "maxLength");
    for (size_t i = 0; i < json_array_size(schema); i++)
        drop_lengths(json_array_get(schema, i));
    for (void *at = json_object_iter(schema); at; at = json_object_iter_next(schema, at))
        drop_lengths(json_object_iter_value(at));
}

static Entry *entry_new(const Entry *key)
{
    const PromptTool *tool = &key->tool;
    json_auto_t *whole = json_deep_copy(tool->parameters);
    drop_lengths(whole);
    json_auto_t *schema = key->is_plain ? plain_schema(whole) : json_incref(whole);
    json_auto_t *described =
        key->wire->describe_tool(&(PromptTool){ tool->name, tool->description, schema });

    Entry *entry = g_memdup2(key, sizeof *key);
    entry->tool = (PromptTool){ g_strdup(tool->name), g_strdup(tool->description),
                                json_incref((json_t *)tool->parameters) };
    entry->text = json_format(described);
    return entry;
}

static void append_entry(GString *out, const Entry *key)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!entries)
        entries = g_hash_table_new_full(entry_hash, entry_equal, entry_free, NULL);

    Entry *entry = g_hash_table_lookup(entries, key);
    if (!entry) {
        if (g_hash_table_size(entries) == MAX_ENTRIES)
            g_hash_table_remove_all(entries);
        entry = entry_new(key);
        g_hash_table_add(entries, entry);
    }
    g_string_append(out, entry->text);
}

void tool_list_append(GString *out, const Wire *wire, Composer *composer)
{
    const Prompt *prompt = composer->prompt;
    const bool is_plain = composer->preset->quirks & QUIRK_PLAIN_SCHEMAS;
    for (size_t i = 0; i < prompt->n_tools; i++) {
        g_string_append_c(out, i == 0 ? '[' : ',');
        append_entry(out, &(Entry){ wire, is_plain, prompt->tools[i], NULL });
    }
    /* Agents with the same tools share this much, whatever their instructions. */
    if (wire->caches_tools && composer_use(composer, EXTRA_CACHE))
        g_string_insert(out, (gssize)out->len - 1, ",\"cache_control\":{\"type\":\"ephemeral\"}");
    g_string_append_c(out, ']');
}
