/* start.h - Starts a run of a workflow, from any service. The missions service carries it on. */
#pragma once

#include "common/work/graph.h"

enum {
    MAX_WORKFLOW_INPUT_CHARS = 100000,
    WORKFLOW_WIDTH = 8, /* turns and checks of one run that may go on at once */
};

/* Followed by its id, a run's page in the web app. */
#define WORKFLOW_RUN_PATH "/workflows/runs/"

typedef struct {
    const char *workflow_id;
    const Origin *origin;
    const char *source;   /* a value of workflow_source; a webhook's input is outside text */
    const char *input;    /* may be NULL */
    const char *agent_id; /* for the steps that name none; may be NULL */
} NewWorkflowRun;

/* Fails with the reason if the person could not run it now. Needs a transaction. */
bool workflow_check(Db *db, const char *workflow_id, const char *person_id, const char *agent_id,
                    GError **error);

/* Checks that, but not the origin's project. Sets graph to the run's. Needs a transaction. */
bool workflow_start(Db *db, const NewWorkflowRun *run, Graph *graph, GError **error);
