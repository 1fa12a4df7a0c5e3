#include "services/missions/workflows/tell.h"

#include "common/notification.h"
#include "common/text.h"
#include "common/workflow/start.h"

enum { LINE_CHARS = 200 };

static PGresult *read_run(const Graph *graph, GError **error)
{
    return db_query_one(graph->db, "SELECT name, source FROM workflow_runs WHERE id = $1",
                        DB_ARGS(graph->id.text), "run", error);
}

static bool post(const Graph *graph, const Node *node, const PGresult *run, const char *news,
                 const char *detail, GError **error)
{
    g_autofree char *text =
        g_strdup_printf("The workflow `%s` %s\n\n%s", row_text(run, 0, "name"), news, detail);
    return origin_tell(graph->db, &node->origin, text, graph->id.text, error);
}

static bool notify(const Graph *graph, const PGresult *run, const char *news, const char *detail,
                   GError **error)
{
    g_autofree char *line = text_summary(detail, LINE_CHARS);
    g_autofree char *text =
        g_strdup_printf("The workflow “%s” %s %s", row_text(run, 0, "name"), news, line);
    g_autofree char *path = g_strconcat(WORKFLOW_RUN_PATH, graph->id.text, NULL);
    return notification_add(graph->db, graph->owner.text, g_strchomp(text), path, error);
}

bool tell_question(const Graph *graph, const Node *step, const char *question, GError **error)
{
    g_autoptr(PGresult) run = read_run(graph, error);
    return run &&
           post(graph, step, run, "waits for approval, in Covey's inbox.", question, error) &&
           notify(graph, run, "waits for your approval.", question, error);
}

bool tell_outcome(const Graph *graph, const Node *whole, GError **error)
{
    g_autoptr(PGresult) run = read_run(graph, error);
    if (!run)
        return false;

    bool has_failed = node_is(whole, "failed");
    const char *news = whole->result ? "is done." : has_failed ? "failed." : "was cancelled.";
    const char *detail = whole->result ?: whole->error;
    if (!post(graph, whole, run, news, detail, error))
        return false;

    /* What starts by itself is not news when it goes well, and a schedule reports its failures. */
    const char *source = row_text(run, 0, "source");
    bool is_news = g_str_equal(source, "webhook")
                       ? has_failed
                       : !g_str_equal(source, "schedule") && !node_is(whole, "cancelled");
    return !is_news || notify(graph, run, news, detail, error);
}
