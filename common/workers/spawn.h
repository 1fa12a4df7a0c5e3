/* spawn.h - Sends workers from a chat. They are the nodes of the graph that has the chat's id. */
#pragma once

#include "common/api/shape.h"
#include "common/work/brief.h"
#include "common/work/origin.h"

enum { MAX_FLEET = 50, MAX_OPEN_WORKERS = 200 };

/* The kind of hint. */
#define WORKER_HINT "worker"

#define WORKER_FIELDS                                                                              \
    { "task", FIELD_TEXT, .optional = true, .max = 50000,                                          \
      .about = "What to do. A worker sees nothing of the chat, so say all that it needs." },       \
        { "title", FIELD_LINE, .optional = true, .max = 100, .about = "Shown to people." },        \
        { "agent", FIELD_LINE, .optional = true, .max = 100,                                       \
          .about = "The name of the agent to send, if not the chat's own." },                      \
        { "template", FIELD_TEXT, .optional = true, .choices = BRIEF_TEMPLATES,                    \
          .about = BRIEF_TEMPLATE_ABOUT },                                                         \
        { "context", FIELD_TEXT, .optional = true, .max = 50000,                                   \
          .about = "What the task is part of." },                                                  \
    {                                                                                              \
        "scope", FIELD_TEXT, .optional = true, .max = 4000, .about = "What it may touch."          \
    }

extern const Shape worker_order_shape;

#define SPAWN_FIELDS                                                                               \
    WORKER_FIELDS,                                                                                 \
    {                                                                                              \
        "workers", FIELD_RECORD,                                                                   \
            .optional = true, .shape = &worker_order_shape, .list = true, .max_items = MAX_FLEET,  \
            .about = "For a fleet: one entry each. What an entry leaves out comes from the other " \
                     "fields."                                                                     \
    }

/* Whether an agent, $3, may send `agents a` for a person, $1. With no $3, the person sends it. */
#define SQL_MAY_SEND                                                                               \
    "may(a, $1, 'participate') AND ($3::uuid IS NULL OR $3 IN (a.id, a.reports_to))"

/* Adds all that input (SPAWN_FIELDS) asks for, or none, and returns their ids as an array. Unless
 * the origin has a run, its person sends them. Joins the caller's transaction or makes its own. */
json_t *workers_spawn(Db *db, const char *chat_id, const Origin *origin, const json_t *input,
                      GError **error);
