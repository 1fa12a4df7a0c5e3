/* declaration.h - The shapes of what people write: a swarm's declaration, and operations on it. */
#pragma once

#include "common/api/shape.h"

enum { MAX_OPS_A_REQUEST = 500, MAX_GROUP = 10000 };

#define MEMBER_NAME_FIELD(key, text) key, FIELD_LINE, .max = 200, .about = (text)
#define SWARM_NAME_FIELD "name", FIELD_LINE, .max = 80, .about = "What it is called."
#define PROJECT_FIELD                                                                              \
    "project_id", FIELD_ID, .about = "The folder that its members work in; by default, your own."
#define EDGES_FIELD(key)                                                                           \
    key, FIELD_LINE, .max = 200, .pair = true, .list = true,                                       \
                     .about = "Pairs of members' names: the first may write to the second."
#define OP_FIELDS                                                                                  \
    { "op", FIELD_TEXT,                                                                            \
      .choices = "add_agent add_object remove_agent remove_object add_topology_edges "             \
                 "remove_topology_edges scale_agent_group bump_package update_config set_options", \
      .about = "What is done." },                                                                  \
    {                                                                                              \
        "payload", FIELD_RECORD, .shape = &any_shape, .about = "Its fields; see the manual."       \
    }

extern const Shape declaration_shape;
extern const Shape swarm_object_shape;
extern const Shape swarm_op_shape;
extern const Shape scale_shape;

/* NULL if there is no such operation. */
const Shape *payload_shape(const char *op);

/* Reads a file of YAML or JSON. Whether it is a declaration is for the gate to say. */
json_t *declaration_read(const char *bytes, size_t length, GError **error);
