#include "common/skill/use.h"

#include "common/skill/skill.h"

enum { MAX_FILES_NAMED = 60 };

static void append_files(GString *out, const char *name, const json_t *files)
{
    size_t n_files = json_array_size(files);
    g_string_append_printf(out,
                           "\nIts paths are relative to " SKILLS_FOLDER
                           "%s/, which shell commands can read and run but not write. use_skill "
                           "{name, file} reads one too. Its files:",
                           name);
    for (size_t i = 0; i < MIN(n_files, MAX_FILES_NAMED); i++)
        g_string_append_printf(out, "\n%s", json_get_text(json_array_get(files, i), "path"));
    if (n_files > MAX_FILES_NAMED)
        g_string_append_printf(out, "\nand %zu more", n_files - MAX_FILES_NAMED);
}

void skill_render(GString *out, const PGresult *rows)
{
    const char *name = row_text(rows, 0, "name");
    g_autofree char *body = g_strchomp(g_strdup(row_text(rows, 0, "body")));
    g_string_append_printf(out, "<skill name=\"%s\">\n%s\n</skill>", name,
                           body + strspn(body, "\n"));
    json_auto_t *files = row_value(rows, 0, "files");
    if (json_array_size(files) > 0)
        append_files(out, name, files);
}

/* Naming a skill is the person's say, so their own count on another member's agent too. */
#define OFFERED_SKILLS SQL_SKILLS_OF_CHAT("true", "'infinity'")

bool skill_invoke(Db *db, const char *person_id, const char *chat_id, const char *text,
                  json_t **skill, GError **error)
{
    g_autofree char *name = skill_name_in_command(text);
    if (!name)
        return true;
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT s.name, s.body, s.files, s.scope, s.owner_id"
                 " FROM users u, chats c," OFFERED_SKILLS
                 "WHERE u.id = $1 AND c.id = $2 AND s.name = $3 AND" SQL_KEEPS_PROJECT,
                 DB_ARGS(person_id, chat_id, name), error);
    if (PQntuples(rows) == 0)
        return rows != NULL;

    g_autoptr(GString) rendered = g_string_new(NULL);
    g_string_printf(
        rendered,
        "\n\n[/%s asks you to follow this skill. The rest of the message, if any, is what "
        "to apply it to.]\n",
        name);
    skill_render(rendered, rows);
    *skill = json_pack("{s:s, s:s, s:s, s:s?}", "name", name, "text", rendered->str, "scope",
                       row_text(rows, 0, "scope"), "author", row_text(rows, 0, "owner_id"));
    return true;
}
