/* records.h - What the records of memories and of proposals have in common. */
#pragma once

#include "common/api/shape.h"

#define SOURCE_FIELDS                                                                              \
    { "source", FIELD_TEXT, .choices = "person chat reflection",                                   \
      .about = "Who wrote it: a person, an agent in a chat, or reflection." },                     \
        { "chat_id", FIELD_ID, .nullable = true,                                                   \
          .about = "The chat it came from, if you may see that." },                                \
        { "chat_title", FIELD_TEXT, .nullable = true, .about = "That chat's title." },             \
    {                                                                                              \
        "run_id", FIELD_ID, .nullable = true, .about = "The run in that chat."                     \
    }

/* Those fields, from a row `m` and the `chats c` that it names. */
#define SOURCE_COLUMNS                                                                             \
    "m.source, c.id AS chat_id, c.title AS chat_title,"                                            \
    " CASE WHEN c.id IS NOT NULL THEN m.run_id END AS run_id"
