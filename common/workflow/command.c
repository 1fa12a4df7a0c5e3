#include "common/workflow/command.h"

#include "common/workflow/start.h"

#define USAGE                                                                                      \
    "Type `/workflow`, its name, and its input, as in `/workflow draft-and-review a launch note`." \
    " Yours are listed in Covey, under Work."
#define SPACES " \t\r\n"

static bool start(Db *db, const RunRequest *request, const PGresult *found, const char *input,
                  GString *answer, GError **error)
{
    const Origin origin = {
        .person = id_from(request->owner_id),
        .conversation = id_from(request->conversation_id ?: ""),
        .identity = id_from(request->identity_id ?: ""),
        .project = id_from(row_text(found, 0, "project_id") ?: ""),
        .shared = row_bool(found, 0, "shared"),
    };
    const NewWorkflowRun run = { row_text(found, 0, "id"), &origin, "person", input,
                                 row_text(found, 0, "agent_id") };
    Graph graph;
    if (!workflow_start(db, &run, &graph, error))
        return false;

    g_string_printf(answer, "Started `%s`. ", row_text(found, 0, "name"));
    if (request->conversation_id)
        g_string_append(answer, "Its result will come here.");
    else
        g_string_append_printf(
            answer, "[Follow it](" WORKFLOW_RUN_PATH "%s), or wait for word in your inbox.",
            graph.id.text);
    return true;
}

bool workflow_command(Db *db, const RunRequest *request, const char *rest, GString *answer,
                      GError **error)
{
    size_t length = strcspn(rest, SPACES);
    g_autofree char *name = g_strndup(rest, length);
    g_autoptr(PGresult) found = db_query(
        db,
        "SELECT w.id, w.name, c.agent_id, c.project_id, c.shared FROM workflows w, chats c"
        " WHERE c.id = $3 AND w.name = lower($2) AND may_see(w, $1) ORDER BY w.owner_id = $1 DESC LIMIT 1",
        DB_ARGS(request->owner_id, name, request->chat_id), error);
    if (PQntuples(found) > 0)
        return start(db, request, found, rest + length + strspn(rest + length, SPACES), answer,
                     error);

    g_string_printf(answer, "%s" USAGE, *name ? "You have no workflow of that name. " : "");
    return found != NULL;
}
