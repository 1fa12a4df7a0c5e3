#include "common/api/openapi.h"

#include "common/api/auth.h"
#include "common/version.h"

static const Shape problem_shape = {
    .name = "Problem",
    .fields =
        FIELDS({ "type", FIELD_TEXT,
                 .about = "about:blank; " PROBLEM_CODE_REQUIRED " at login; or " PROBLEM_UNPRICED
                          " if a budget refuses a model for lack of a price." },
               { "title", FIELD_TEXT, .about = "The status in words." },
               { "status", FIELD_INTEGER, .about = "The HTTP status." },
               { "detail", FIELD_TEXT, .about = "The cause, and what to do about it." }),
};

static json_t *content(const char *media_type, json_t *schema)
{
    return json_pack("{s:{s:o}}", media_type, "schema", schema);
}

static json_t *bytes_schema(void)
{
    return json_pack("{s:s, s:s}", "type", "string", "format", "binary");
}

static json_t *parameters(const Operation *operation, json_t *named)
{
    json_t *list = json_array();
    if (strchr(operation->path, '{'))
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:b, s:{s:s}}", "name", "id", "in", "path",
                                        "required", true, "schema", "type", "string"));
    if (!operation->query)
        return list;

    json_auto_t *schema = shape_schema(operation->query, named);
    for (const Field *field = operation->query->fields; field->name; field++) {
        json_t *property = json_object_get(json_object_get(schema, "properties"), field->name);
        json_array_append_new(list,
                              json_pack("{s:s, s:s, s:b, s:s*, s:O}", "name", field->name, "in",
                                        "query", "required", !field->optional && !field->fallback,
                                        "description", field->about, "schema", property));
    }
    return list;
}

static json_t *request_body(const Operation *operation, json_t *named)
{
    if (!operation->body && !operation->upload)
        return NULL;
    return json_pack("{s:b, s:o}", "required", true, "content",
                     operation->upload
                         ? content("application/octet-stream", bytes_schema())
                         : content("application/json", operation_body_schema(operation, named)));
}

static json_t *output_schema(const Operation *operation, json_t *named)
{
    const Shape *page = SHAPE({ "items", FIELD_RECORD, .shape = operation->output, .list = true },
                              { "next", FIELD_TEXT, .nullable = true,
                                .about = "The next page's cursor, if there is one." });
    return shape_schema(operation->list ? page : operation->output, named);
}

static json_t *responses(const Operation *operation, json_t *named)
{
    json_auto_t *contents = operation->output
                                ? content("application/json", output_schema(operation, named))
                                : json_object();
    if (operation->media_type)
        json_object_update_new(contents, content(operation->media_type, bytes_schema()));

    g_autofree char *status = g_strdup_printf("%d", operation_status(operation));
    json_t *failure =
        operation->format_error
            ? content("application/json", json_pack("{s:s}", "type", "object"))
            : content("application/problem+json", shape_schema(&problem_shape, named));
    return json_pack("{s:{s:s, s:O*}, s:{s:s, s:o}}", status, "description", "Success.", "content",
                     json_object_size(contents) > 0 ? contents : NULL, "default", "description",
                     "Failure.", "content", failure);
}

static json_t *describe(const Operation *operation, json_t *named)
{
    g_autofree char *id = g_strdelimit(g_strdup(operation->name), " ", '_');
    g_autofree char *noun = g_strndup(operation->name, strcspn(operation->name, " "));

    json_t *entry = json_pack("{s:s, s:[s], s:s, s:s}", "operationId", id, "tags", noun, "summary",
                              operation->summary, "x-access", auth_level_name(operation->access));
    json_object_update_new(entry,
                           json_pack("{s:o, s:o*, s:o}", "parameters", parameters(operation, named),
                                     "requestBody", request_body(operation, named), "responses",
                                     responses(operation, named)));
    if (operation->access == ACCESS_PUBLIC)
        json_object_set_new(entry, "security", json_array());
    return entry;
}

static json_t *paths(OperationTable table, json_t *named)
{
    json_t *all = json_object();
    for (; *table; table++) {
        for (const Operation *operation = *table; operation->method; operation++) {
            g_autofree char *method = g_ascii_strdown(operation->method, -1);
            json_auto_t *path =
                json_pack("{s:{s:o}}", operation->path, method, describe(operation, named));
            json_object_update_recursive(all, path);
        }
    }
    return all;
}

json_t *openapi_document(OperationTable table)
{
    json_t *named = json_object();
    json_t *info = json_pack("{s:s, s:s}", "title", "Covey", "version", COVEY_VERSION);
    json_t *components = json_pack("{s:o, s:{s:{s:s, s:s}}}", "schemas", named, "securitySchemes",
                                   "token", "type", "http", "scheme", "bearer");
    return json_pack("{s:s, s:o, s:[{s:[]}], s:o, s:o}", "openapi", "3.1.0", "info", info,
                     "security", "token", "paths", paths(table, named), "components", components);
}
