/* spec_operation.c - Reads one operation of the document into a command and its flags. */
#include "cli/call.h"
#include "cli/spec.h"

#define JSON_MEDIA_TYPE "application/json"

static const Field file_option = {
    .name = "file",
    .description = "The file to send, or - for standard input.",
    .type = FIELD_FILE,
    .positional = true,
    .required = true,
};
static const Field data_option = {
    .name = "data",
    .description = "The whole body, as JSON, @FILE or - for standard input. Flags override it.",
    .type = FIELD_JSON,
};
static const Field all_option = {
    .name = "all",
    .description = "Fetch every page.",
    .type = FIELD_BOOLEAN,
};
static const Field json_option = {
    .name = "json",
    .description = "Print the answer as JSON.",
    .type = FIELD_BOOLEAN,
};

/* Gives an object's member, following a reference to a named schema. */
static json_t *member(const Spec *spec, const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    const char *reference = json_get_text(value, "$ref");
    return reference ? spec_part(spec, reference) : value;
}

static bool allows(const json_t *schema, const char *type)
{
    return json_has_text(schema, "type", type) ||
           json_list_has(json_object_get(schema, "type"), type);
}

static FieldType type_of(const json_t *schema)
{
    if (allows(schema, "string"))
        return json_has_text(schema, "format", "password") ? FIELD_SECRET : FIELD_TEXT;
    if (allows(schema, "number"))
        return FIELD_NUMBER;
    if (allows(schema, "integer"))
        return FIELD_INTEGER;
    return allows(schema, "boolean") ? FIELD_BOOLEAN : FIELD_JSON;
}

/* The media types of the answer that means success, or NULL if it is empty. */
static const json_t *success_content(const json_t *source)
{
    json_t *responses = json_object_get(source, "responses");
    for (void *at = json_object_iter(responses); at; at = json_object_iter_next(responses, at))
        if (json_object_iter_key(at)[0] == '2')
            return json_object_get(json_object_iter_value(at), "content");
    return NULL;
}

/* Returns the noun of a path such as /api/agents, if that lists records that have names. */
static const char *noun_with_names(const Spec *spec, const char *path)
{
    const Operation *reader = spec_reader_of(spec, path);
    if (!reader)
        return NULL;
    const json_t *content = success_content(spec_part(spec, reader->key));
    const json_t *page = member(spec, json_object_get(content, JSON_MEDIA_TYPE), "schema");
    const json_t *list = json_object_get(json_object_get(page, "properties"), "items");
    const json_t *members = json_object_get(member(spec, list, "items"), "properties");
    bool named = json_object_get(members, "name") || json_object_get(members, "title") ||
                 json_object_get(members, "subject");
    return named ? strrchr(reader->path, '/') + 1 : NULL;
}

/* In an operation that takes `scope` and `scope_id`, the first says what the second is an id of. */
static const char *kind_field(const Operation *operation, const char *id_name)
{
    for (guint i = 0; i < operation->fields->len; i++) {
        const char *name = g_array_index(operation->fields, Field, i).name;
        if (g_str_has_prefix(id_name, name) && g_str_equal(id_name + strlen(name), "_id"))
            return name;
    }
    return NULL;
}

/* /api/agents/{id}, agent_id and agent_ids are all listed at /api/agents. */
static void mark_id(const Spec *spec, const Operation *operation, Field *field)
{
    g_autofree char *path = NULL;
    int stem_length = (int)strlen(field->name) - (int)strlen("_id");
    bool is_own_id = field->place == IN_PATH && g_str_equal(field->name, "id");
    if (is_own_id && g_str_has_prefix(operation->path, "/api/folders/"))
        path = g_strdup("/api/projects"); /* no other folder has a name */
    else if (is_own_id)
        path = g_strndup(operation->path, strcspn(operation->path, "{") - 1);
    else if (g_str_has_suffix(field->name, "_id") && json_has_text(field->schema, "format", "uuid"))
        path = g_strdup_printf("/api/%.*ss", stem_length, field->name);
    else if (g_str_has_suffix(field->name, "_ids"))
        path = g_strdup_printf("/api/%.*ss", stem_length - 1, field->name);
    else if (g_str_equal(field->name, "reports_to"))
        path = g_strdup("/api/agents");
    field->is_id = path != NULL;
    field->kind = path ? kind_field(operation, field->name) : NULL;
    field->noun = path && !field->kind ? noun_with_names(spec, path) : NULL;
}

/* A word by itself means the only flag that is required or, if none is, the text. */
static void mark_bare(Operation *operation)
{
    Field *meant = NULL;
    size_t n_required = 0;
    for (guint i = 0; i < operation->fields->len; i++) {
        Field *field = &g_array_index(operation->fields, Field, i);
        bool is_required = field->required && !field->positional;
        if (is_required || (n_required == 0 && g_str_equal(field->name, "text")))
            meant = field;
        n_required += is_required;
    }
    if (meant && n_required <= 1 && meant->type == FIELD_TEXT)
        meant->bare = true;
}

static Field field_from(const Spec *spec, const char *name, const json_t *schema, Place place)
{
    bool repeated = allows(schema, "array");
    const json_t *item = repeated ? member(spec, schema, "items") : schema;
    const json_t *entry = member(spec, schema, "additionalProperties");
    bool is_map = allows(entry, "string");
    return (Field){
        .name = name,
        .description = json_get_text(schema, "description"),
        .place = place,
        .type = type_of(item),
        .positional = place == IN_PATH,
        .repeated = repeated,
        .nullable = allows(schema, "null"),
        .is_map = is_map,
        .schema = is_map ? entry : item,
        .default_value = json_object_get(schema, "default"),
    };
}

static void add_parameter(const Spec *spec, Operation *operation, const json_t *parameter)
{
    Place place = IN_QUERY;
    if (json_has_text(parameter, "in", "path"))
        place = IN_PATH;
    else if (json_has_text(parameter, "in", "header"))
        place = IN_HEADERS;

    const char *name = json_get_text(parameter, "name");
    Field field = field_from(spec, name, member(spec, parameter, "schema"), place);
    /* An upload is named after its file unless it is given a name. */
    field.required = json_get_bool(parameter, "required") &&
                     !(operation->sends_file && g_str_equal(name, "name"));
    if (json_get_text(parameter, "description"))
        field.description = json_get_text(parameter, "description");
    g_array_append_val(operation->fields, field);
}

static void add_body(const Spec *spec, Operation *operation, const json_t *schema)
{
    json_t *properties = json_object_get(schema, "properties");
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at)) {
        const char *name = json_object_iter_key(at);
        Field field = field_from(spec, name, member(spec, properties, name), IN_BODY);
        field.required = json_list_has(json_object_get(schema, "required"), name);
        /* A description beside a reference is lost when that is followed. */
        field.description =
            json_get_text(json_object_iter_value(at), "description") ?: field.description;
        g_array_append_val(operation->fields, field);
    }
}

bool spec_has_field(const Operation *operation, const char *name)
{
    for (guint i = 0; i < operation->fields->len; i++)
        if (g_str_equal(g_array_index(operation->fields, Field, i).name, name))
            return true;
    return false;
}

static void read_input(const Spec *spec, Operation *operation, const json_t *source)
{
    const json_t *content = json_object_get(json_object_get(source, "requestBody"), "content");
    const json_t *body = json_object_get(content, JSON_MEDIA_TYPE);
    operation->sends_json = body != NULL;
    operation->sends_file = content && !body;

    const json_t *parameters = json_object_get(source, "parameters");
    for (size_t i = 0; i < json_array_size(parameters); i++)
        add_parameter(spec, operation, json_array_get(parameters, i));
    add_body(spec, operation, member(spec, body, "schema"));
    for (guint i = 0; i < operation->fields->len; i++)
        mark_id(spec, operation, &g_array_index(operation->fields, Field, i));
    mark_bare(operation);

    if (operation->sends_file)
        g_array_append_val(operation->fields, file_option);
    if (operation->sends_json)
        g_array_append_val(operation->fields, data_option);
    if (spec_has_field(operation, "cursor"))
        g_array_append_val(operation->fields, all_option);
    if (!operation->downloads)
        g_array_append_val(operation->fields, json_option);
}

static json_t *columns_of_lists(const Spec *spec, json_t *properties)
{
    json_t *columns = json_object();
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at)) {
        json_t *names =
            json_object_get(member(spec, json_object_iter_value(at), "items"), "x-columns");
        if (names)
            json_object_set(columns, json_object_iter_key(at), names);
    }
    return columns;
}

static void read_output(const Spec *spec, Operation *operation, const json_t *source)
{
    const json_t *content = success_content(source);
    const json_t *body = json_object_get(content, JSON_MEDIA_TYPE);
    const json_t *schema = member(spec, body, "schema");

    operation->downloads = content && !body && !json_object_get(content, "text/event-stream");
    operation->columns = columns_of_lists(spec, json_object_get(schema, "properties"));
    operation->pages_backward = json_get_bool(schema, "x-backward");
}

const Operation *spec_operation(const Spec *spec, size_t index)
{
    Operation *operation = spec->operations->pdata[index];
    if (operation->fields)
        return operation;

    const json_t *source = spec_part(spec, operation->key);
    operation->access = json_get_text(source, "x-access");
    operation->fields = g_array_new(false, false, sizeof(Field));
    read_output(spec, operation, source);
    read_input(spec, operation, source);
    operation->command = (Command){
        .name = operation->command.name,
        .summary = json_get_text(source, "summary"),
        .description = json_get_text(source, "description"),
        .fields = (const void *)operation->fields->data,
        .n_fields = operation->fields->len,
        .run = call_operation,
        .operation = operation,
    };
    return operation;
}
