/* memories.c - People read and write memories. Agents have tools of their own for that, whose
 * results are kept out of a chat's messages, so none of these operations is a tool. */
#include "common/api/page.h"
#include "common/memory/memory.h"
#include "common/search/query.h"
#include "common/search/scope.h"
#include "services/storage/memory/records.h"
#include "services/storage/operations.h"

/* A record, from a row `m` as `users me` sees it. */
#define MEMORY_COLUMNS                                                                                 \
    "m.id, m.owner_id, (SELECT name FROM users WHERE id = m.owner_id) AS owner_name, m.text, m.scope," \
    " m.project_id, (SELECT name FROM projects WHERE id = m.project_id) AS project_name, m.pinned,"    \
    " m.times, " SOURCE_COLUMNS ", m.created_at, m.updated_at,"                                        \
    " me.role <> 'viewer' AND may_remember(m.scope, m.owner_id, m.project_id, me.id) AS can_edit"
#define JOIN_SOURCE " LEFT JOIN chats c ON c.id = m.chat_id AND may(c, me.id, 'view')"

#define TEXT_FIELD "text", FIELD_TEXT, .min = 1, .max = MAX_MEMORY_CHARS, .about = "One fact."
#define SCOPE_FIELD "scope", FIELD_TEXT, .choices = SCOPE_CHOICES
#define PINNED_FIELD                                                                               \
    "pinned", FIELD_BOOLEAN, .fallback = "false", .about = "Recall it in every chat."

static const Shape memory_input = {
    .fields =
        FIELDS({ TEXT_FIELD },
               { SCOPE_FIELD, .optional = true,
                 .about = "Whom it is for; private unless given. Only admins write the team's." },
               { "project_id", FIELD_ID, .optional = true, .about = "The project that it is for." },
               { PINNED_FIELD }),
};

static const Shape list_query = {
    .fields = FIELDS({ "q", FIELD_LINE, .optional = true, .max = 200,
                       .about = "Give one page of the best matches for these words." },
                     { SCOPE_FIELD, .optional = true, .about = "Only those of this scope." },
                     { "project_id", FIELD_ID, .optional = true, .about = "Only this project's." },
                     { "pinned", FIELD_BOOLEAN, .fallback = "false", .about = "Only pinned ones." },
                     PAGE_FIELDS),
};

static const Shape memory_shape = {
    .name = "Memory",
    .columns = "id scope pinned source text",
    .whole = true,
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD, { "owner_name", FIELD_TEXT, .about = "That person's name." },
        { TEXT_FIELD }, { SCOPE_FIELD, .about = "Whom it is for." },
        { "project_id", FIELD_ID, .nullable = true, .about = "The project that it is for." },
        { "project_name", FIELD_TEXT, .nullable = true, .about = "That project's name." },
        { PINNED_FIELD }, { "times", FIELD_INTEGER, .about = "How often it has been saved." },
        SOURCE_FIELDS, CREATED_FIELD,
        { "updated_at", FIELD_TIME, .about = "When it was last changed, or saved again." },
        { "can_edit", FIELD_BOOLEAN, .about = "Whether you may change or forget it." }),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(
        request->db,
        "SELECT " MEMORY_COLUMNS " FROM users me CROSS JOIN memories m" JOIN_SOURCE
        " WHERE me.id = $1 AND m.id = $2 AND may_read(m.scope, m.owner_id, m.project_id, me.id)",
        DB_ARGS(request->user.text, id), "memory", error);
}

static MemoryPlace place_of(const Request *request)
{
    return (MemoryPlace){ request_text(request, "scope"), request_text(request, "project_id") };
}

static json_t *create_memory(Request *request, GError **error)
{
    const NewMemory memory = {
        .owner_id = request->user.text,
        .text = request_text(request, "text"),
        .source.kind = "person",
        .place = place_of(request),
        .pinned = json_get_bool(request->input, "pinned"),
    };
    SavedMemory saved;
    return memory_save(request->db, &memory, &saved, error) ? fetch(request, saved.id.text, error)
                                                            : NULL;
}

#define IN_SPACE_AFTER_CURSOR                                                                      \
    " AND space = s.space AND (updated_at, id) <"                                                  \
    " (coalesce(split_part($1, '_', 1)::timestamptz, 'infinity'), coalesce(split_part($1, '_', 2)::uuid, $3))"

/* A page is taken from each space's index, and then from those, so its cost is not theirs. */
static const char list_sql[] =
    "SELECT " MEMORY_COLUMNS
    ", to_char(m.updated_at, 'YYYYMMDD\"T\"HH24MISS.US_') || m.id AS _cursor"
    " FROM users me CROSS JOIN (SELECT m.* FROM ("
    "  SELECT 'private'::record_scope AS scope, $3::uuid AS space UNION ALL SELECT 'team', " TEAM_SPACE
    "  UNION ALL SELECT 'project', id FROM projects p WHERE may(p, $3, 'view')) s,"
    "  LATERAL ((SELECT * FROM memories WHERE NOT $6" IN_SPACE_AFTER_CURSOR
    "    ORDER BY updated_at DESC, id DESC LIMIT $2)"
    "   UNION ALL SELECT * FROM memories WHERE $6 AND pinned" IN_SPACE_AFTER_CURSOR ") m"
    "  WHERE s.scope = coalesce($4, s.scope) AND s.space = coalesce($5, s.space)"
    "  ORDER BY m.updated_at DESC, m.id DESC LIMIT $2) m" JOIN_SOURCE
    " WHERE me.id = $3 ORDER BY m.updated_at DESC, m.id DESC";

static json_t *list_matches(Request *request, GError **error)
{
    const MemoryPlace place = place_of(request);
    const SearchQuery query = {
        .person = request->user.text,
        .project_id = place.project_id,
        .every_project = !place.project_id,
        .scope = place.scope
                     ?: place.project_id ? "project"
                                         : NULL,
        .kinds = SEARCH_MEMORY,
        .words = request_text(request, "q"),
        .limit = (int)MIN(json_get_int(request->input, "limit"), SEARCH_MAX_HITS),
    };
    g_autoptr(GPtrArray) hits = search_find(request->db, &query, error);
    if (!hits)
        return NULL;

    json_auto_t *ids = json_array();
    for (guint i = 0; i < hits->len; i++)
        json_array_append_new(ids, json_string(((const SearchHit *)hits->pdata[i])->subject_id));
    g_autofree char *list = json_format(ids);
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT " MEMORY_COLUMNS " FROM users me CROSS JOIN (SELECT id::uuid, min(place) AS place"
        "  FROM json_array_elements_text($2) WITH ORDINALITY hit (id, place) GROUP BY id) hit"
        " JOIN memories m ON m.id = hit.id" JOIN_SOURCE " WHERE me.id = $1 AND (m.pinned OR NOT $3)"
        " AND may_read(m.scope, m.owner_id, m.project_id, me.id) ORDER BY hit.place",
        DB_ARGS(request->user.text, list, DB_BOOL(json_get_bool(request->input, "pinned"))), error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

static json_t *list_memories(Request *request, GError **error)
{
    if (request_text(request, "q"))
        return list_matches(request, error);
    const MemoryPlace place = place_of(request);
    return page_fetch(request, list_sql,
                      DB_ARGS(PAGE_VALUES(request), request->user.text, place.scope,
                              place.project_id, DB_BOOL(json_get_bool(request->input, "pinned"))),
                      error);
}

static json_t *get_memory(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static json_t *update_memory(Request *request, GError **error)
{
    const MemoryChange change = {
        .text = request_text(request, "text"),
        .pinned = request_flag(request, "pinned"),
        .place = place_of(request),
    };
    return memory_change(request->db, request->user.text, request->id.text, &change, error)
               ? get_memory(request, error)
               : NULL;
}

static json_t *delete_memory(Request *request, GError **error)
{
    return memory_forget(request->db, request->user.text, request->id.text, error) ? json_null()
                                                                                   : NULL;
}

const Operation memory_operations[] = {
    { "POST", "/api/memories", "memories create", ACCESS_MEMBER, create_memory,
      "Remember something; if it is known, reinforce it", .body = &memory_input,
      .output = &memory_shape, .status = 201, .transaction = true },
    { "GET", "/api/memories", "memories list", ACCESS_VIEWER, list_memories,
      "List your memories, your projects' and the team's, the latest first", .query = &list_query,
      .output = &memory_shape, .list = true },
    { "GET", "/api/memories/{id}", "memories get", ACCESS_VIEWER, get_memory,
      "Show a memory, and where it came from", .output = &memory_shape },
    { "PATCH", "/api/memories/{id}", "memories update", ACCESS_MEMBER, update_memory,
      "Edit, pin or share a memory", .body = &memory_input, .output = &memory_shape,
      .transaction = true },
    { "DELETE", "/api/memories/{id}", "memories delete", ACCESS_MEMBER, delete_memory,
      "Forget a memory, also in the chats that recalled it", .transaction = true },
    { 0 },
};
