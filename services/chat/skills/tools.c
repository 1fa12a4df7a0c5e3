/* tools.c - The tools with which an agent finds and loads skills. */
#include "common/skill/store.h"
#include "common/text.h"
#include "services/chat/skills/lineup.h"
#include "services/chat/tools/tables.h"

enum { MAX_DESCRIBED = 8, MAX_NAMED = 100, NOTE_BYTES = 128 };

#define FROM_CHAT " FROM users u, chats c JOIN agents a ON a.id = c.agent_id,"
#define NAMED_SKILL SQL_SKILLS_OF_CHAT(SQL_MAY_LOAD("was_named"), "'infinity'")
#define FINDABLE_SKILLS SQL_SKILLS_OF_CHAT(SQL_IS_TRUSTED_AGENT, "'infinity'")

/* Instructions come in parts, since the loop would trim a long result in the middle. */
static void append_part(const ToolCall *call, const char *whole, ToolResult *result)
{
    size_t start = text_fit(whole, (size_t)tool_int(call, "offset"));
    size_t length =
        text_fit(whole + start, MAX(call->max_bytes, (size_t)2 * NOTE_BYTES) - NOTE_BYTES);
    g_string_append_len(result->text, whole + start, (gssize)length);
    if (whole[start + length])
        g_string_append_printf(result->text, "\n[There is more: call again with offset %zu]",
                               start + length);
}

static char *read_text_file(const ToolCall *call, const char *id, GError **error)
{
    g_autoptr(GBytes) content = skill_read_file(call->db, id, tool_text(call, "file"), error);
    if (!content)
        return NULL;
    size_t size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    if (size > 0 && memchr(bytes, '\0', size))
        return fail_null(error, APP_ERROR_INVALID, "That file is not text. Use it from a command.");
    return text_from_bytes(bytes ?: "", size);
}

static bool use_skill(const ToolCall *call, ToolResult *result, GError **error)
{
    const char *given = tool_text(call, "name");
    g_autofree char *name = g_utf8_strdown(given + strspn(given, "/"), -1);
    g_autoptr(PGresult) rows = db_query_one(
        call->db,
        "SELECT s.id, s.name, s.body, s.files, s.owner_id" FROM_CHAT
        " (SELECT count(*) > 0 AS was_named FROM messages"
        "  WHERE chat_id = $2 AND skill IS NOT NULL AND skill->>'name' = $3) calls," NAMED_SKILL
        "WHERE u.id = $1 AND c.id = $2 AND s.name = $3 AND (s.on_demand OR was_named)",
        DB_ARGS(call->run->owner.text, call->run->chat.text, name),
        "skill. Look for one with find_skills", error);
    if (!rows)
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    const char *file = tool_text(call, "file");
    if (text_is_blank(file) || g_ascii_strcasecmp(file, "SKILL.md") == 0) {
        skill_render(text, rows);
    } else {
        g_autofree char *content = read_text_file(call, row_text(rows, 0, "id"), error);
        if (!content)
            return false;
        text_append_file(text, content);
    }
    append_part(call, text->str, result);
    json_object_set_new(result->details, "skill", json_string(name)); /* which mounts its files */
    json_object_set_new(result->details, "author", row_value(rows, 0, "owner_id"));
    return true;
}

static bool find_skills(const ToolCall *call, ToolResult *result, GError **error)
{
    /* Any word may match; one in the name counts for more. Some scripts have no words to split. */
    g_autoptr(PGresult) rows = db_query(
        call->db,
        "SELECT s.name, s.description, (strpos(lower(s.description), lower($3)) > 0)::integer"
        " + ts_rank(setweight(to_tsvector('english', s.name), 'A') || to_tsvector('english', s.description),"
        "  replace(plainto_tsquery('english', $3)::text, '&', '|')::tsquery) AS rank" FROM_CHAT
            FINDABLE_SKILLS
        "WHERE u.id = $1 AND c.id = $2 AND s.on_demand ORDER BY rank DESC, s.name LIMIT $4",
        DB_ARGS(call->run->owner.text, call->run->chat.text, tool_text(call, "query"),
                DB_INT(MAX_NAMED)),
        error);

    int row = 0;
    for (; row < MIN(PQntuples(rows), MAX_DESCRIBED) && row_number(rows, row, "rank", 0) > 0; row++)
        g_string_append_printf(result->text, "%s: %s\n\n", row_text(rows, row, "name"),
                               row_text(rows, row, "description"));
    g_string_append(result->text, row > 0 ? "Load one with use_skill." : "Nothing matches.");
    for (const char *lead = " Other skills: "; row < PQntuples(rows); row++, lead = " ")
        g_string_append_printf(result->text, "%s%s", lead, row_text(rows, row, "name"));
    return rows != NULL;
}

const Tool skill_tools[] = {
    {
        .name = "use_skill",
        .description = "Load a skill's instructions, or read one of its files.",
        .input = SHAPE({ "name", FIELD_TEXT, .max = 100 },
                       { "file", FIELD_TEXT, .optional = true, .max = 1000,
                         .about = "A path that the skill names." },
                       { "offset", FIELD_INTEGER, .fallback = "0", .max = G_MAXINT }),
        .effect = TOOL_READS,
        .run = use_skill,
    },
    {
        .name = "find_skills",
        .description = "Search for a skill: instructions and scripts for a kind of task.",
        .input = SHAPE({ "query", FIELD_TEXT, .max = 300, .about = "A few words." }),
        .effect = TOOL_READS,
        .run = find_skills,
    },
    { 0 },
};
