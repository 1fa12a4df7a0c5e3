/* templates.c - Workflows to begin from. */
#include "common/api/page.h"
#include "common/embed.h"
#include "services/missions/workflows/operations.h"
#include "services/missions/workflows/plan.h"

EMBED(draft_and_review, "services/missions/workflows/templates/draft-and-review.yaml");
EMBED(research, "services/missions/workflows/templates/research.yaml");
EMBED(review_change, "services/missions/workflows/templates/review-change.yaml");
EMBED(triage, "services/missions/workflows/templates/triage.yaml");

static const Shape template_shape = {
    .name = "WorkflowTemplate",
    .columns = "name description",
    .fields =
        FIELDS({ "name", FIELD_TEXT, .about = "From its definition." },
               { "description", FIELD_TEXT, .about = "What it is for." }, { DEFINITION_FIELD }),
};

static json_t *list_templates(Request *request G_GNUC_UNUSED, GError **error)
{
    static const char *const definitions[] = { draft_and_review, research, review_change, triage };
    json_auto_t *items = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(definitions); i++) {
        json_auto_t *plan = plan_compile(definitions[i], error);
        if (!plan)
            return NULL;
        json_array_append_new(
            items, json_pack("{s:s, s:s, s:s}", "name", json_get_text(plan, "name"), "description",
                             json_get_text(plan, "description"), "definition", definitions[i]));
    }
    return page_whole(json_incref(items));
}

const Operation workflow_template_operations[] = {
    { "GET", "/api/workflow-templates", "workflows templates", ACCESS_VIEWER, list_templates,
      "List workflows to begin from", .output = &template_shape, .list = true },
    { 0 },
};
