#include "services/missions/swarms/declaration.h"

#include "common/error.h"
#include "common/yaml.h"

#define NAME_FIELD MEMBER_NAME_FIELD("name", "How the other members address it.")
#define TARGET_FIELD MEMBER_NAME_FIELD("target", "A member, or a group's base name.")
#define SETTINGS_FIELD(key)                                                                        \
    key, FIELD_RECORD, .shape = &any_shape, .about = "Settings; the manual lists them."
#define INFLIGHT_FIELD                                                                             \
    "on_inflight", FIELD_TEXT, .choices = "drain kill", .fallback = "\"drain\"",                   \
                               .about = "Whether work under way is finished, or stopped."

enum { MAX_COMMAND_CHARS = 4000 };

static const Shape agent_shape = {
    .name = "SwarmAgentInput",
    .fields = FIELDS(
        { NAME_FIELD },
        { "agent_id", FIELD_ID, .optional = true, .about = "The agent that plays this part." },
        { "agent", FIELD_LINE, .optional = true, .max = 200, .about = "Or that agent's name." },
        { SETTINGS_FIELD("config"), .fallback = "{}" }),
};

const Shape swarm_object_shape = {
    .name = "SwarmObject",
    .fields = FIELDS(
        { NAME_FIELD },
        { "handler", FIELD_LINE, .optional = true, .max = 200, .about = "A built-in handler." },
        { "command", FIELD_TEXT, .optional = true, .min = 1, .max = MAX_COMMAND_CHARS,
          .about = "Or a shell command, which is run in the sandbox for each message." },
        { SETTINGS_FIELD("config"), .fallback = "{}" }),
};

const Shape declaration_shape = {
    .fields =
        FIELDS({ SWARM_NAME_FIELD },
               { "agents", FIELD_RECORD, .shape = &agent_shape, .list = true, .fallback = "[]",
                 .about = "The members that think." },
               { "objects", FIELD_RECORD, .shape = &swarm_object_shape, .list = true,
                 .fallback = "[]", .about = "The members that follow a program." },
               { EDGES_FIELD("topology"), .fallback = "[]" },
               { SETTINGS_FIELD("options"), .fallback = "{}" }, { PROJECT_FIELD, .optional = true },
               { "rehearsal", FIELD_BOOLEAN, .fallback = "false",
                 .about = "Have the scripted provider stand in for every model." }),
};

const Shape swarm_op_shape = { .name = "SwarmOp", .fields = FIELDS(OP_FIELDS) };

const Shape scale_shape = {
    .fields = FIELDS(
        { MEMBER_NAME_FIELD("base_name", "An agent, or its group without the _N.") },
        { "target_count", FIELD_INTEGER, .max = MAX_GROUP, .about = "How many there are to be." },
        { INFLIGHT_FIELD }),
};

static const Shape removal_shape = { .fields = FIELDS({ NAME_FIELD }, { INFLIGHT_FIELD }) };
static const Shape edges_shape = { .fields = FIELDS({ EDGES_FIELD("edges") }) };
static const Shape config_shape = {
    .fields = FIELDS({ TARGET_FIELD }, { SETTINGS_FIELD("config") }),
};
static const Shape options_shape = { .fields = FIELDS({ SETTINGS_FIELD("options") }) };

static const Shape bump_shape = {
    .fields = FIELDS(
        { TARGET_FIELD }, { "field", FIELD_TEXT, .choices = "agent_id handler command" },
        { "from", FIELD_TEXT, .min = 1, .max = MAX_COMMAND_CHARS },
        { "to", FIELD_TEXT, .min = 1, .max = MAX_COMMAND_CHARS },
        { "migration", FIELD_TEXT, .choices = "restart state_migrate", .fallback = "\"restart\"" },
        { INFLIGHT_FIELD }),
};

const Shape *payload_shape(const char *op)
{
    static const struct {
        const char *op;
        const Shape *shape;
    } payloads[] = {
        { "add_agent", &agent_shape },          { "add_object", &swarm_object_shape },
        { "remove_agent", &removal_shape },     { "remove_object", &removal_shape },
        { "add_topology_edges", &edges_shape }, { "remove_topology_edges", &edges_shape },
        { "scale_agent_group", &scale_shape },  { "bump_package", &bump_shape },
        { "update_config", &config_shape },     { "set_options", &options_shape },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++)
        if (g_str_equal(op, payloads[i].op))
            return payloads[i].shape;
    return NULL;
}

/* In YAML, `objects:` with nothing under it is null. */
static void drop_blanks(json_t *record, const Shape *shape)
{
    for (const Field *field = shape->fields; field->name; field++) {
        json_t *value = json_object_get(record, field->name);
        if (json_is_null(value))
            json_object_del(record, field->name);
        else if (field->list && field->shape)
            for (size_t i = 0; i < json_array_size(value); i++)
                drop_blanks(json_array_get(value, i), field->shape);
    }
}

json_t *declaration_read(const char *bytes, size_t length, GError **error)
{
    json_auto_t *declaration = yaml_parse_bytes(bytes, length, error);
    if (declaration && !json_is_object(declaration))
        return fail_null(error, APP_ERROR_INVALID,
                         "The file must have the keys `name`, `agents` and `topology`.");
    drop_blanks(declaration, &declaration_shape);
    return g_steal_pointer(&declaration);
}
