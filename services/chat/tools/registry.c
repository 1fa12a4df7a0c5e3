#include "services/chat/tools/registry.h"

#include "common/catalogue.h"
#include "common/text.h"
#include "services/chat/tools/platform.h"
#include "services/chat/tools/tables.h"

static const Tool *const tables[] = { shell_tools,  file_tools,    web_tools,    pause_tools,
                                      remind_tools, swarm_tools,   memory_tools, context_tools,
                                      finder_tools, mission_tools, worker_tools, knowledge_tools,
                                      skill_tools,  room_tools,    git_tools,    terminal_tools,
                                      code_tools };

static const char *const effect_names[] = {
    [TOOL_READS] = "reads",
    [TOOL_NOTES] = "notes",
    [TOOL_SANDBOXED] = "sandboxed",
    [TOOL_OUTSIDE] = "outside",
};

static GMutex lock;
static GHashTable *entries; /* name -> ToolEntry; operations are added as they are first used */
static GPtrArray *listed;

ToolEffect registry_effect(const char *name)
{
    ToolEffect effect = TOOL_READS;
    while (effect < TOOL_OUTSIDE && !g_str_equal(name, effect_names[effect]))
        effect++;
    return effect;
}

static json_t *add_built_in(const Tool *tool)
{
    if (!tool->effect || !tool->input)
        g_error("%s lacks its effect or input", tool->name);

    ToolEntry *entry = g_new0(ToolEntry, 1);
    entry->tool = *tool;
    entry->schema = shape_schema(tool->input, NULL);
    entry->n_bytes = (int64_t)(strlen(tool->name) + strlen(tool->description) +
                               json_dumpb(entry->schema, NULL, 0, 0));
    g_hash_table_insert(entries, (void *)tool->name, entry);
    if (tool->listed)
        g_ptr_array_add(listed, entry);

    return json_pack("{s:s, s:s, s:O, s:s, s:b, s:b}", "name", tool->name, "description",
                     tool->description, "parameters", entry->schema, "effect",
                     effect_names[tool->effect], "listed", tool->listed, "uses_network",
                     tool->uses_network);
}

bool registry_init(GError **error)
{
    entries = g_hash_table_new(g_str_hash, g_str_equal);
    listed = g_ptr_array_new();

    json_auto_t *declared = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Tool *tool = tables[i]; tool->name; tool++)
            json_array_append_new(declared, add_built_in(tool));
    return catalogue_declare("built in", declared, error);
}

const GPtrArray *registry_listed(void)
{
    return listed;
}

static const ToolEntry *add_operation(const json_t *row)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    ToolEntry *entry = g_hash_table_lookup(entries, json_get_text(row, "name"));
    if (entry) /* another thread was quicker */
        return entry;

    entry = g_new(ToolEntry, 1);
    *entry = (ToolEntry){
        .tool.name = g_strdup(json_get_text(row, "name")),
        .tool.effect = registry_effect(json_get_text(row, "effect")),
        .tool.run = platform_call,
        .schema = json_incref(json_object_get(row, "parameters")),
        .method = g_strdup(json_get_text(row, "method")),
        .path = g_strdup(json_get_text(row, "path")),
    };
    g_hash_table_insert(entries, (void *)entry->tool.name, entry);
    return entry;
}

static const ToolEntry *look_up(const char *name)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    return g_hash_table_lookup(entries, name);
}

const ToolEntry *registry_built_in(const char *name)
{
    const ToolEntry *entry = look_up(name);
    g_assert(entry);
    return entry;
}

const ToolEntry *registry_find(Db *db, const char *name, GError **error)
{
    const ToolEntry *entry = look_up(name);
    if (entry)
        return entry;

    g_autofree char *shown = text_summary(name, 80);
    g_autofree char *what =
        g_strdup_printf("tool: %s. Use one from your list, or look with find_tools", shown);
    json_auto_t *row = db_query_record(
        db,
        "SELECT name, effect, parameters, method, path FROM tools WHERE name = $1 AND path IS NOT NULL",
        DB_ARGS(name), what, error);
    return row ? add_operation(row) : NULL;
}
