#include "common/workers/spawn.h"

#include "common/hint.h"
#include "common/settings.h"
#include "common/text.h"
#include "common/work/graph.h"

enum { TITLE_CHARS = 60 };

const Shape worker_order_shape = { .name = "WorkerOrder", .fields = FIELDS(WORKER_FIELDS) };

typedef struct {
    const char *chat_id;
    Origin origin;
    const json_t *input;
    size_t size;
    json_t *ids;

    /* For one try of the transaction. */
    const PGresult *chat;
    Graph graph;
} Fleet;

static const char *value_for(const Fleet *fleet, size_t index, const char *field)
{
    const json_t *own = json_array_get(json_object_get(fleet->input, "workers"), index);
    return json_get_text(own, field) ?: json_get_text(fleet->input, field);
}

static const char *sender_of(const Fleet *fleet)
{
    return fleet->origin.run.text[0] ? row_text(fleet->chat, 0, "agent_id") : NULL;
}

static PGresult *read_chat(Db *db, const Fleet *fleet, GError **error)
{
    const Origin *origin = &fleet->origin;
    g_autoptr(PGresult) chat = db_query_one(
        db,
        "SELECT c.owner_id, c.agent_id, c.project_id, c.shared, a.max_workers,"
        " $3::uuid IS NOT NULL OR may(c, $1, 'participate') AS takes_part,"
        " coalesce((SELECT level FROM workers WHERE id = $4), 0) + 1 AS level,"
        " coalesce((SELECT " SQL_RUN_MODE " FROM runs r WHERE r.id = $3), c.mode) AS mode"
        " FROM chats c LEFT JOIN agents a ON a.id = c.agent_id"
        " WHERE c.id = $2 AND ($3::uuid IS NOT NULL OR may(c, $1, 'view'))",
        DB_ARGS(origin->person.text, fleet->chat_id, id_or_null(&origin->run),
                id_or_null(&origin->parent)),
        "chat", error);
    if (!chat)
        return NULL;
    if (!row_bool(chat, 0, "takes_part"))
        return fail_null(error, APP_ERROR_FORBIDDEN, ONLY_VIEWS);
    if (!row_text(chat, 0, "agent_id"))
        return fail_null(error, APP_ERROR_CONFLICT, NO_AGENT);
    if (row_int(chat, 0, "level") > settings.worker_depth)
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "Workers may be at most %d deep (COVEY_WORKER_DEPTH). Do this yourself.",
                         settings.worker_depth);
    return g_steal_pointer(&chat);
}

/* The width is that of the chat's agent when workers were last sent. */
static bool open_graph(Db *db, Fleet *fleet, GError **error)
{
    const NewGraph new_graph = {
        .id = fleet->chat_id,
        .owner_id = row_text(fleet->chat, 0, "owner_id"),
        .face = ORIGIN_WORKER,
        .width = (int)row_int(fleet->chat, 0, "max_workers"),
        .chat_id = fleet->chat_id,
    };
    if (!graph_open(db, &new_graph, &fleet->graph, error))
        return false;
    graph_set_width(&fleet->graph, new_graph.width);

    g_autoptr(PGresult) open = db_query(
        db, "SELECT count(*) FROM nodes WHERE graph_id = $1 AND bound AND finished_at IS NULL",
        DB_ARGS(fleet->chat_id), error);
    if (open && row_int(open, 0, "count") + (int64_t)fleet->size > MAX_OPEN_WORKERS)
        return fail(error, APP_ERROR_TOO_MANY,
                    "A chat may have at most %d workers that have not ended. Wait for some, or"
                    " cancel them.",
                    MAX_OPEN_WORKERS);
    return open != NULL;
}

/* Of two with one name, a person means their own. */
static bool find_agent(const Fleet *fleet, const char *name, Id *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        fleet->graph.db,
        "SELECT id FROM agents a WHERE (lower(name) = lower(btrim($2)) OR id = $4) AND " SQL_MAY_SEND
        " ORDER BY owner_id <> $1, id LIMIT 1",
        DB_ARGS(fleet->origin.person.text, name, sender_of(fleet),
                name ? NULL : row_text(fleet->chat, 0, "agent_id")),
        error);
    if (!rows)
        return false;
    if (PQntuples(rows) > 0) {
        *id = id_from(row_text(rows, 0, "id"));
        return true;
    }
    if (!name)
        return fail(
            error, APP_ERROR_FORBIDDEN,
            "This chat's agent cannot be sent as a worker: it is not shared with the sender.");
    return fail(error, APP_ERROR_INVALID, "There is no agent called “%s” %s", name,
                sender_of(fleet) ? "that reports to you. list_workers names those that do."
                                 : "that you may chat with.");
}

static bool add_worker(Fleet *fleet, size_t index, GError **error)
{
    const Brief brief = {
        .objective = value_for(fleet, index, "task"),
        .template = value_for(fleet, index, "template")
                        ?: fleet->size > 1 ? "fleet_member"
                                           : NULL,
        .context = value_for(fleet, index, "context"),
        .scope = value_for(fleet, index, "scope"),
    };
    if (text_is_blank(brief.objective))
        return fail(error, APP_ERROR_INVALID, "Worker %zu of %zu has no task, so none was sent.",
                    index + 1, fleet->size);
    Id agent;
    if (!find_agent(fleet, value_for(fleet, index, "agent"), &agent, error))
        return false;

    g_autofree char *text = brief_write(&brief);
    g_autofree char *summary = text_summary(brief.objective, TITLE_CHARS);
    const NewNode node = {
        .origin = &fleet->origin,
        .title = value_for(fleet, index, "title") ?: summary,
        .brief = text,
        .agent_id = agent.text,
        .mode = row_text(fleet->chat, 0, "mode"),
        .bound = true,
    };
    Id id;
    if (!node_add(&fleet->graph, &node, &id, error))
        return false;

    /* A mission's next turn can collect them, and a node's workers end with it. */
    bool is_owed = !fleet->origin.mission.text[0] && !fleet->origin.parent.text[0];
    db_defer(
        fleet->graph.db,
        "INSERT INTO workers (id, graph_id, sender_id, level, owed) VALUES ($1, $2, $3, $4, $5)",
        DB_ARGS(id.text, fleet->chat_id, sender_of(fleet), row_text(fleet->chat, 0, "level"),
                DB_BOOL(is_owed)),
        NULL);
    json_array_append_new(fleet->ids, json_string(id.text));
    return true;
}

static bool add_fleet(Db *db, void *data, GError **error)
{
    Fleet *fleet = data;
    g_autoptr(PGresult) chat = read_chat(db, fleet, error);
    fleet->chat = chat;
    if (!chat || !open_graph(db, fleet, error))
        return false;
    fleet->origin.project = id_from(row_text(chat, 0, "project_id") ?: "");
    fleet->origin.shared = row_bool(chat, 0, "shared");

    json_array_clear(fleet->ids);
    for (size_t i = 0; i < fleet->size; i++)
        if (!add_worker(fleet, i, error))
            return false;
    hint_after_commit(db, WORKER_HINT, fleet->origin.person.text, fleet->chat_id);
    return true;
}

json_t *workers_spawn(Db *db, const char *chat_id, const Origin *origin, const json_t *input,
                      GError **error)
{
    json_auto_t *ids = json_array();
    Fleet fleet = {
        .chat_id = chat_id,
        .origin = *origin,
        .input = input,
        .size = MAX(json_array_size(json_object_get(input, "workers")), 1),
        .ids = ids,
    };
    return db_transact(db, add_fleet, &fleet, error) ? g_steal_pointer(&ids) : NULL;
}
