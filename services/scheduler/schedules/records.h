/* records.h - What the operations on schedules share. */
#pragma once

#include "common/api/operation.h"
#include "services/scheduler/schedules/firing.h"

#define CRON_FIELD                                                                                 \
    "cron", FIELD_TEXT, .max = MAX_CRON_CHARS,                                                     \
                        .about = "Five fields, such as `0 9 * * mon-fri`, or `@daily`."
#define EVERY_FIELD                                                                                \
    "every_seconds", FIELD_INTEGER, .min = 1, .max = MAX_DURATION_SECONDS,                         \
                                    .about = "An interval, in place of cron."
#define AT_FIELD                                                                                   \
    "at", FIELD_TIME, .max = 50,                                                                   \
                      .about = "One time, in place of cron. With no offset, it is in time_zone."
#define ZONE_FIELD                                                                                 \
    "time_zone", FIELD_TEXT, .max = MAX_ZONE_CHARS,                                                \
                             .about = "Such as Europe/Paris. By default, yours."
#define STARTS_FIELD                                                                               \
    "starts_at", FIELD_TIME, .nullable = true, .max = 50,                                          \
                             .about = "It occurs no earlier. An interval is counted from here."
#define ENDS_FIELD                                                                                 \
    "ends_at", FIELD_TIME, .nullable = true, .max = 50, .about = "It occurs no later."

/* What timing_read() reads. */
#define TIMING_FIELDS                                                                              \
    { CRON_FIELD, .optional = true }, { EVERY_FIELD, .optional = true },                           \
        { AT_FIELD, .optional = true }, { ZONE_FIELD, .optional = true },                          \
        { STARTS_FIELD, .optional = true },                                                        \
    {                                                                                              \
        ENDS_FIELD, .optional = true                                                               \
    }

extern const Shape schedule_shape;
extern const Shape occurrence_shape;

/* The record of one of the caller's schedules. */
json_t *schedule_fetch(Request *request, const char *id, GError **error);
json_t *schedule_list(Request *request, GError **error);

json_t *occurrence_fetch(Db *db, const char *id, GError **error);
json_t *occurrence_list(Request *request, GError **error);

/* Locks the caller's schedule that the path names, and returns the rows that firing borrows from.
 */
PGresult *schedule_lock(Request *request, Firing *firing, GError **error);

/* The timing that the input gives, in the caller's zone unless it says otherwise. */
bool schedule_input_timing(Request *request, Timing *timing, GError **error);

#define AGENT_FIELD                                                                                \
    "agent_id", FIELD_ID, .about = "The agent that runs, in a chat that is made for it."
#define WORKFLOW_FIELD                                                                             \
    "workflow_id", FIELD_ID,                                                                       \
        .nullable = true,                                                                          \
        .about = "A workflow to run instead. The agent is then for its steps that name none."
#define CHAT_FIELD "chat_id", FIELD_ID, .about = "A chat to run in, with its agent and its history."
#define PROJECT_FIELD                                                                              \
    "project_id", FIELD_ID, .nullable = true, .about = "The folder of the chat that is made for it."
#define SCHEDULE_NAME_FIELD                                                                        \
    "name", FIELD_LINE, .max = 100, .about = "What to call it; by default, the start of its prompt."
#define STATUS_FIELD                                                                               \
    "status", FIELD_TEXT, .choices = "active paused completed",                                    \
                          .about = "It is completed once it has no occurrence left."
#define POLICY_FIELDS                                                                              \
    { "prompt", FIELD_TEXT, .max = MAX_PROMPT_CHARS, .fallback = "\"\"",                           \
      .about = "What the agent is to do each time; or a workflow's input." },                      \
        { "missed", FIELD_TEXT, .choices = "merge skip each", .fallback = "\"merge\"",             \
          .about = "After downtime: run once, not at all, or up to 10 times." },                   \
    {                                                                                              \
        "overlap", FIELD_TEXT, .choices = "skip queue", .fallback = "\"skip\"",                    \
                               .about = "What to do if an earlier run is still going."             \
    }
