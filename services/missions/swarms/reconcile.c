#include "services/missions/swarms/reconcile.h"

#include "services/missions/swarms/gate.h"
#include "services/missions/swarms/handover.h"
#include "services/missions/swarms/members.h"

/* The net of the effects on one name. Both gone and new means that a member was replaced. */
typedef struct {
    const char *name;
    bool is_gone;
    bool is_new;
    bool is_changed;
    bool kills;
    bool restarts;
    const char *heir; /* of one that is gone, or NULL */
    Id old_id;        /* of one that has an heir */
} Fate;

static void add_effect(Fate *fate, const Effect *effect)
{
    if (effect->what == MEMBER_ADDED || fate->is_new) {
        fate->is_new = effect->what != MEMBER_REMOVED;
        return;
    }
    fate->is_gone = effect->what == MEMBER_REMOVED;
    fate->is_changed = effect->what == MEMBER_CHANGED;
    fate->heir = json_string_value(effect->heir);
    fate->kills |= effect->kills;
    fate->restarts |= effect->restarts;
}

/* An heir may itself be removed by a later operation. */
static void pass_on(const GPtrArray *fates, const Effect *removal)
{
    for (guint i = 0; i < fates->len; i++) {
        Fate *fate = fates->pdata[i];
        if (fate->heir && g_ascii_strcasecmp(fate->heir, member_name(removal->member)) == 0)
            fate->heir = json_string_value(removal->heir);
    }
}

/* A new array of Fate, which borrows from effects. */
static GPtrArray *fates_of(const GArray *effects)
{
    GPtrArray *fates = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < effects->len; i++) {
        const Effect *effect = &g_array_index(effects, Effect, i);
        const char *name = member_name(effect->member);
        Fate *fate = g_hash_table_lookup(by_name, name);
        if (!fate) {
            fate = g_memdup2(&(Fate){ .name = name }, sizeof *fate);
            g_hash_table_insert(by_name, (char *)name, fate);
            g_ptr_array_add(fates, fate);
        }
        add_effect(fate, effect);
        if (effect->what == MEMBER_REMOVED)
            pass_on(fates, effect);
    }
    return fates;
}

/* Sends a statement that takes the swarm's id and a JSON list, unless the list is empty. */
static void write_list(const Graph *graph, const char *sql, const json_t *list)
{
    if (json_array_size(list) == 0)
        return;
    g_autofree char *text = json_format(list);
    db_defer(graph->db, sql, DB_ARGS(graph->id.text, text), NULL);
}

static bool see_off(const Graph *graph, Fate *fate, GError **error)
{
    if (!fate->heir)
        return member_remove(graph, fate->name, fate->kills, error);
    g_autoptr(PGresult) rows =
        db_query_one(graph->db, "SELECT id FROM swarm_members WHERE swarm_id = $1 AND name = $2",
                     DB_ARGS(graph->id.text, fate->name), "member", error);
    if (rows)
        fate->old_id = id_from(row_text(rows, 0, "id"));
    return rows != NULL;
}

static bool remove_members(const Graph *graph, const GPtrArray *fates, GError **error)
{
    json_auto_t *names = json_array();
    for (guint i = 0; i < fates->len; i++) {
        Fate *fate = fates->pdata[i];
        if (!fate->is_gone)
            continue;
        if (!see_off(graph, fate, error))
            return false;
        json_array_append_new(names, json_string(fate->name));
    }
    write_list(graph,
               "DELETE FROM swarm_members WHERE swarm_id = $1"
               " AND name = ANY (array(SELECT json_array_elements_text($2)))",
               names);
    return true;
}

static void write_members(const Graph *graph, const SwarmState *state, const GPtrArray *fates)
{
    json_auto_t *rows = json_array();
    for (guint i = 0; i < fates->len; i++) {
        const Fate *fate = fates->pdata[i];
        if (!fate->is_new && !fate->is_changed)
            continue;
        json_t *row = json_copy(state_member(state, fate->name));
        json_object_set_new(row, "id", json_string(id_new().text));
        json_object_set_new(row, "config", gate_full_config(row));
        json_array_append_new(rows, row);
    }
    write_list(graph,
               "INSERT INTO swarm_members (id, swarm_id, name, agent_id, handler, command, config)"
               " SELECT id, $1, name, agent_id, handler, command, config"
               " FROM json_populate_recordset(NULL::swarm_members, $2) ON CONFLICT (swarm_id, name)"
               " DO UPDATE SET (agent_id, handler, command, config) ="
               " (excluded.agent_id, excluded.handler, excluded.command, excluded.config)",
               rows);
}

/* A new list of the edges that only the first state has. Either may be NULL. */
static json_t *edges_only_in(const SwarmState *state, const SwarmState *other)
{
    json_t *edges = json_array();
    const char *key = NULL;
    json_t *edge = NULL;
    json_object_foreach (state ? state->edges : NULL, key, edge)
        if (!other || !json_object_get(other->edges, key))
            json_array_append(edges, edge);
    return edges;
}

static void write_edges(const Graph *graph, const Change *change)
{
    json_auto_t *lost = edges_only_in(change->before, change->after);
    json_auto_t *gained = edges_only_in(change->after, change->before);
    write_list(graph,
               "DELETE FROM swarm_edges WHERE swarm_id = $1 AND (from_name, to_name) IN"
               " (SELECT edge ->> 0, edge ->> 1 FROM jsonb_array_elements($2) edge)",
               lost);
    write_list(graph,
               "INSERT INTO swarm_edges (swarm_id, from_name, to_name)"
               " SELECT $1, edge ->> 0, edge ->> 1 FROM jsonb_array_elements($2) edge",
               gained);
}

static void write_options(const Graph *graph, const Change *change)
{
    if (change->before && json_equal(change->before->options, change->after->options))
        return;
    json_auto_t *options = gate_full_options(change->after);
    g_autofree char *text = json_format(options);
    db_defer(graph->db, "UPDATE swarms SET options = $2 WHERE id = $1",
             DB_ARGS(graph->id.text, text), NULL);
    graph_set_width(graph, (int)json_get_int(options, "width"));
}

static bool tell_members(const Graph *graph, const Origin *origin, const GPtrArray *fates,
                         GError **error)
{
    json_auto_t *new_names = json_array();
    for (guint i = 0; i < fates->len; i++) {
        const Fate *fate = fates->pdata[i];
        if (fate->is_new)
            json_array_append_new(new_names, json_string(fate->name));
        else if (fate->is_changed &&
                 !member_change(graph, origin, fate->name, fate->kills, fate->restarts, error))
            return false;
    }
    return json_array_size(new_names) == 0 || members_start(graph, origin, new_names, error);
}

static bool tell_heirs(const Graph *graph, const GPtrArray *fates, GError **error)
{
    for (guint i = 0; i < fates->len; i++) {
        const Fate *fate = fates->pdata[i];
        if (fate->heir && !hand_over(graph, fate->old_id.text, fate->heir, fate->kills, error))
            return false;
    }
    return true;
}

bool reconcile(const Graph *graph, const Change *change, GError **error)
{
    g_autoptr(GPtrArray) fates = fates_of(change->effects);
    if (!remove_members(graph, fates, error))
        return false;
    write_members(graph, change->after, fates);
    write_edges(graph, change);
    write_options(graph, change);
    const Origin origin = { .person = graph->owner, .project = id_from(change->project_id ?: "") };
    return tell_members(graph, &origin, fates, error) && tell_heirs(graph, fates, error);
}
