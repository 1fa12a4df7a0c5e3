/* templates.c - Missions to begin from. What stands in [brackets] is for the person to fill in. */
#include "common/api/page.h"
#include "services/missions/missions/operations.h"

enum { HOUR = 3600, DAY = 24 * HOUR };

static const struct {
    const char *title;
    const char *goal;
    const char *criteria;
    const char *check_command;
    double usd;
    int turns;
    int seconds;
    int report_seconds;
} templates[] = {
    {
        "Research a question",
        "Answer this question: [question]. Read several independent sources, and write answer.md: the conclusion "
        "first, then the evidence for and against, with a link for each claim.",
        "answer.md answers the question, says how sure it is, and cites at least three independent sources.",
        "",
        3,
        20,
        2 * HOUR,
        0,
    },
    {
        "Make the tests pass",
        "Get this project's tests to pass by fixing the code. Find each failure's cause before you change "
        "anything. Do not delete, skip or weaken a test.",
        "",
        "[the command that runs the tests]",
        5,
        40,
        4 * HOUR,
        HOUR,
    },
    {
        "Review a codebase",
        "Review this project for faults that users would meet. Confirm each by reading or running the code, and "
        "write review.md with the most serious first. Change no other file.",
        "Each finding in review.md names a file and line that exist, says how it fails, and proposes a fix.",
        "",
        5,
        30,
        4 * HOUR,
        0,
    },
    {
        "Clean up a data file",
        "Clean [file]: make formats consistent, merge duplicates and flag rows that cannot be right. Save the "
        "result beside it, leave the original as it is, and list each rule with its count of rows in changes.md.",
        "The cleaned file exists, and changes.md accounts for every row that was changed or removed.",
        "",
        2,
        15,
        HOUR,
        0,
    },
    {
        "Watch a page for a week",
        "For a week, look at [address] every six hours, using wait in between. Keep notes in watch.md, and record "
        "a milestone whenever [what matters] changes. Finish with a summary of the week.",
        "watch.md covers about seven days, and ends with a summary.",
        "",
        5,
        60,
        8 * DAY,
        DAY,
    },
};

static const Shape template_shape = {
    .name = "MissionTemplate",
    .columns = "title goal",
    .fields = FIELDS(
        { "title", FIELD_TEXT, .about = "What it is for." },
        { "goal", FIELD_TEXT, .about = "Fill in what stands in brackets." },
        { "criteria", FIELD_TEXT, .about = "May be empty." },
        { "check_command", FIELD_TEXT, .about = "May be empty." },
        { "report_seconds", FIELD_INTEGER, .nullable = true, .about = "Null for only at the end." },
        { "budget", FIELD_RECORD, .shape = &caps_shape }),
};

static json_t *list_templates(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    json_t *items = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++) {
        int report_seconds = templates[i].report_seconds;
        json_t *budget = json_pack("{s:f, s:i, s:i}", "usd", templates[i].usd, "turns",
                                   templates[i].turns, "seconds", templates[i].seconds);
        json_array_append_new(items, json_pack("{s:s, s:s, s:s, s:s, s:o?, s:o}", "title",
                                               templates[i].title, "goal", templates[i].goal,
                                               "criteria", templates[i].criteria, "check_command",
                                               templates[i].check_command, "report_seconds",
                                               report_seconds ? json_integer(report_seconds) : NULL,
                                               "budget", budget));
    }
    return page_whole(items);
}

const Operation template_operations[] = {
    { "GET", "/api/mission-templates", "missions templates", ACCESS_VIEWER, list_templates,
      "List missions to begin from", .output = &template_shape, .list = true },
    { 0 },
};
