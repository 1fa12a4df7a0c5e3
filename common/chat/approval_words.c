#include "common/chat/approval_words.h"

#include "common/db/rows.h"
#include "common/text.h"
#include "common/time/cron.h"

/* No operation takes more ids, and a model may write any number. */
enum { MAX_IDS = 8, MAX_NAME_CHARS = 100 };

/* Every tool that can ask by default, and the others that people most often set to. */
static const struct {
    const char *tool;
    const char *action;
} actions[] = {
    { "agents_create", "make an agent" },
    { "agents_update", "change an agent" },
    { "chats_get", "look at another chat" },
    { "chats_list", "list your chats" },
    { "chats_update", "change a chat" },
    { "coding_edit", "change a file" },
    { "coding_execute", "run a command" },
    { "coding_fetch", "open a web page" },
    { "coding_other", "use a coding agent’s tool" },
    { "conversations_list", "list your conversations on chat platforms" },
    { "documents_fetch", "save a web page as a document" },
    { "edit_file", "edit a file" },
    { "git_clone", "clone a repository" },
    { "git_commit", "make a commit" },
    { "git_pull", "pull commits" },
    { "git_push", "push commits" },
    { "heartbeats_list", "list your heartbeats" },
    { "heartbeats_wake", "wake an agent" },
    { "http_request", "send a web request" },
    { "memory_save", "save a memory" },
    { "memory_share", "save a memory for others" },
    { "messages_list", "read another chat" },
    { "messages_search", "search your chats" },
    { "missions_create", "start a mission" },
    { "missions_list", "list your missions" },
    { "projects_create", "make a project" },
    { "read_file", "read a file" },
    { "remind", "set a reminder" },
    { "schedules_create", "make a schedule" },
    { "schedules_delete", "delete a schedule" },
    { "schedules_list", "list your schedules" },
    { "schedules_pause", "pause a schedule" },
    { "shell", "run a command" },
    { "spawn_workers", "send workers" },
    { "swarms_messages", "read a swarm’s messages" },
    { "swarms_send", "write to a swarm" },
    { "terminal_create", "open a terminal" },
    { "terminal_keys", "press keys in a terminal" },
    { "terminal_run", "run a command in a terminal" },
    { "terminal_send", "type into a terminal" },
    { "web_fetch", "open a web page" },
    { "web_search", "search the web" },
    { "wiki_create", "write a wiki page" },
    { "wiki_edit", "change a wiki page" },
    { "workflow_runs_get", "look at a workflow’s run" },
    { "workflows_run", "start a workflow" },
    { "write_file", "write a file" },
    { "write_todos", "update the to-do list" },
};

char *approval_action(const char *tool)
{
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (g_str_equal(tool, actions[i].tool))
            return g_strdup(actions[i].action);

    g_auto(GStrv) parts = g_strsplit(tool, "_", 3);
    if (g_strv_length(parts) == 3 && g_str_equal(parts[0], "mcp"))
        return g_strdup_printf("use the tool “%s” of %s", parts[2], parts[1]);
    return g_strdup_printf("use the tool “%s”", tool);
}

/* The id is a model's, so each table is read as the person would be allowed to. */
static const char find_name[] =
    "SELECT coalesce("
    " (SELECT name FROM agents a WHERE id = $1 AND may(a, $2, 'view')),"
    " (SELECT name FROM projects p WHERE id = $1 AND may(p, $2, 'view')),"
    " (SELECT title FROM chats c WHERE id = $1 AND may(c, $2, 'view')),"
    " (SELECT name FROM providers p WHERE id = $1 AND may_use(p, $2)),"
    " (SELECT name FROM workflows w WHERE id = $1 AND may_see(w, $2)),"
    " (SELECT name FROM schedules WHERE id = $1 AND owner_id = $2),"
    " (SELECT name FROM swarms WHERE id = $1 AND owner_id = $2),"
    " (SELECT name FROM terminals WHERE id = $1 AND owner_id = $2),"
    " (SELECT title FROM nodes WHERE id = $1 AND owner_id = $2),"
    " (SELECT v.title FROM wiki_pages p"
    "  JOIN wiki_versions v ON (v.page_id, v.version) = (p.id, p.version)"
    "  WHERE p.id = $1 AND may_read(p.scope, p.owner_id, p.project_id, $2)),"
    " (SELECT k.name || CASE WHEN v.is_group THEN ', in a group: ' || coalesce(c.title, '')"
    "  ELSE ', as a direct message' END FROM conversations v"
    "  JOIN connectors k ON k.id = v.connector_id LEFT JOIN chats c ON c.id = v.chat_id"
    "  WHERE v.id = $1 AND may_post(v, $2)), '') AS name";

static bool is_id(const char *key, const json_t *value)
{
    return (g_str_equal(key, "id") || g_str_has_suffix(key, "_id")) && json_is_string(value) &&
           g_uuid_string_is_valid(json_string_value(value));
}

static void add_cron(json_t *names, const char *expression)
{
    Cron cron;
    if (!expression || !cron_parse(expression, &cron, NULL))
        return;
    g_autoptr(GString) words = g_string_new(NULL);
    cron_describe(&cron, words);
    json_object_set_new(names, "cron", json_string(words->str));
}

json_t *approval_names(Db *db, const char *person_id, const char *tool, json_t *arguments,
                       GError **error)
{
    json_auto_t *names = json_object();
    if (g_str_equal(tool, "schedules_create"))
        add_cron(names, json_get_text(arguments, "cron"));

    int n_ids = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (arguments, key, value) {
        if (!person_id || !is_id(key, value) || ++n_ids > MAX_IDS)
            continue;
        g_autoptr(PGresult) found =
            db_query(db, find_name, DB_ARGS(json_string_value(value), person_id), error);
        if (!found)
            return NULL;
        g_autofree char *name = text_summary(row_text(found, 0, "name"), MAX_NAME_CHARS);
        if (*name)
            json_object_set_new(names, key, json_string(name));
    }
    return g_steal_pointer(&names);
}
