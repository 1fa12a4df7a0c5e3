#include "services/chat/tools/modes.h"

#include "common/chat/undone.h"
#include "common/error.h"
#include "common/sandbox/files.h"

#include <fnmatch.h>

static const struct {
    const char *name;
    const char *title;
    const char *guidance;
} modes[N_MODES] = {
    [MODE_GENERAL] = { "general", "General", "[Mode: General. No earlier mode applies now.]" },
    [MODE_BUILD] = { "build", "Build",
                     "[Mode: Build. Carry the work out in the project: read what is there, make the "
                     "change, and run the tests before you call it done. Follow the plan in " PLANS_FOLDER
                     "/ if there is one for this.]" },
    [MODE_PLAN] = { "plan", "Plan",
                    "[Mode: Plan. Study the matter and change nothing. You can write only under " PLANS_FOLDER
                    "/; the shell sees the project read-only and has no network. Save a plan as " PLANS_FOLDER
                    "/NAME.md, with the steps as a numbered list under the heading Steps, each clear "
                    "enough to be someone's task. Only a person can change the mode.]" },
    [MODE_DEBUG] = { "debug", "Debug",
                     "[Mode: Debug. Reproduce the fault first, and find its cause from evidence. Then "
                     "make the smallest fix, show that it works, and take out whatever you added "
                     "to investigate. Nothing is pushed from this mode.]" },
};

typedef struct {
    const char *what; /* completes "This mode does not allow" */
    Leave leave[N_MODES];
    const char *tools; /* as fnmatch() takes them with FNM_EXTMATCH, between bars */
} ToolGroup;

#define NO LEAVE_NONE
#define PART LEAVE_LIMITED
#define YES LEAVE_FULL

/* A tool that only reads is allowed in every mode. Any other is in the first group that names it.
 * The columns are General, Build, Plan and Debug. */
static const ToolGroup groups[] = {
    { "notes",
      { YES, YES, YES, YES },
      "memory_save|wiki_write_private|remind|room_react|swarm_send|workflows_check|"
      "mission_milestone|mission_complete|mission_fail" },
    /* They are sent in the same mode. */
    { "workers", { YES, YES, YES, YES }, "spawn_workers|cancel_workers" },
    /* In part: only under PLANS_FOLDER. */
    { "writing files", { YES, YES, PART, YES }, "write_file|edit_file" },
    /* In part: with the folder mounted read-only, and no network. */
    { "commands", { YES, YES, PART, YES }, "shell|shell_stop" },
    /* In part: only into the backlog, where nothing starts. */
    { "new tasks", { YES, YES, PART, YES }, "tasks_create" },
    { "using terminals", { YES, YES, NO, YES }, "terminal_*|terminals_*" },
    { "pushing", { YES, YES, NO, NO }, "git_push" },
    { "changing the repository", { YES, YES, NO, YES }, "git_*" },
    { "setting Covey up",
      { YES, NO, NO, NO },
      "agents_*|projects_create|heartbeats_*|workflows_create|schedules_create|schedules_update" },
    { "changes elsewhere", { YES, YES, NO, YES }, "*" },
};

Mode mode_named(const char *name)
{
    for (Mode mode = MODE_GENERAL; mode < N_MODES; mode++)
        if (g_strcmp0(name, modes[mode].name) == 0)
            return mode;
    return MODE_GENERAL;
}

const char *mode_guidance(Mode mode)
{
    return modes[mode].guidance;
}

static bool is_in(const ToolGroup *group, const char *tool)
{
    g_autofree char *pattern = g_strdup_printf("@(%s)", group->tools);
    return fnmatch(pattern, tool, FNM_EXTMATCH) == 0;
}

static const ToolGroup *group_of(const char *tool)
{
    size_t i = 0;
    while (i < G_N_ELEMENTS(groups) - 1 && !is_in(&groups[i], tool))
        i++;
    return &groups[i];
}

Leave mode_leave(Mode mode, const char *tool, bool only_reads, GError **error)
{
    if (only_reads)
        return LEAVE_FULL;
    const ToolGroup *group = group_of(tool);
    if (group->leave[mode] == LEAVE_NONE)
        fail(error, APP_ERROR_FORBIDDEN,
             NOT_RUN ": %s mode does not allow %s. Do not try another way. If it is needed, ask the"
                     " person to change the chat's mode.",
             modes[mode].title, group->what);
    return group->leave[mode];
}
