/* operations.c - What people can ask about a folder's code. Agents have tools of their own. */
#include "services/chat/operations.h"
#include "common/api/sideline.h"
#include "services/chat/code/inquiry.h"
#include "services/chat/folders/visit.h"

#define PATH_FIELD                                                                                 \
    "path", FIELD_TEXT, .about = "From the top of the folder; absolute if outside it."
#define LINE_FIELD "line", FIELD_INTEGER, .about = "From 1."
#define COLUMN_FIELD "column", FIELD_INTEGER, .about = "From 1, in characters."
#define FINDINGS(item)                                                                             \
    {                                                                                              \
        "items",          FIELD_RECORD,                                                            \
        .shape = &(item), .list = true,                                                            \
        .nullable = true, .about = "Null if no language server could look at the file."            \
    },                                                                                             \
        { "more", FIELD_BOOLEAN, .about = "True if some may be missing." },                        \
    {                                                                                              \
        "note", FIELD_TEXT, .nullable = true, .about = "Why, or what else to bear in mind."        \
    }

static const Shape diagnostic_shape = {
    .name = "CodeDiagnostic",
    .columns = "line column severity message",
    .fields = FIELDS(
        { LINE_FIELD }, { COLUMN_FIELD }, { "end_line", FIELD_INTEGER, .about = "Where it ends." },
        { "end_column", FIELD_INTEGER, .about = "Just past its end." },
        { "severity", FIELD_TEXT, .choices = "error warning info", .about = "Errors come first." },
        { "message", FIELD_TEXT, .about = "What is wrong." },
        { "code", FIELD_TEXT, .about = "The compiler's name for it, if any." }),
};

static const Shape symbol_shape = {
    .name = "CodeSymbol",
    .columns = "name kind path line parent",
    .fields =
        FIELDS({ PATH_FIELD }, { LINE_FIELD }, { "name", FIELD_TEXT, .about = "As declared." },
               { "kind", FIELD_TEXT, .about = "Such as function or class." },
               { "parent", FIELD_TEXT, .nullable = true, .about = "What it is a member of." }),
};

static const Shape place_shape = {
    .name = "CodePlace",
    .columns = "path line column text",
    .fields = FIELDS({ PATH_FIELD }, { LINE_FIELD }, { COLUMN_FIELD },
                     { "text", FIELD_TEXT, .about = "The start of that line." }),
};

static const Shape diagnostics_shape = {
    .fields = FIELDS(FINDINGS(diagnostic_shape),
                     { "version", FIELD_TEXT, .optional = true,
                       .about = "Of the text that was checked, as `files read` names it." }),
};
static const Shape symbols_shape = { .fields = FIELDS(FINDINGS(symbol_shape)) };
static const Shape places_shape = { .fields = FIELDS(FINDINGS(place_shape)) };

static json_t *serve(Request *request, Inquire *inquire, GError **error)
{
    Inquiry inquiry = { .folder.id = request->id,
                        .person_id = request->user.text,
                        .arguments = request->input };
    if (!visit_check_rights(request, &inquiry.folder, false, error))
        return NULL;
    inquiry.cancel = sideline_begin(request, error);
    return inquiry.cancel ? inquire(&inquiry, error) : NULL;
}

static json_t *list_diagnostics(Request *request, GError **error)
{
    return serve(request, inquire_diagnostics, error);
}

static json_t *list_outline(Request *request, GError **error)
{
    return serve(request, inquire_outline, error);
}

static json_t *find_symbol(Request *request, GError **error)
{
    return serve(request, inquire_symbol, error);
}

static json_t *find_definition(Request *request, GError **error)
{
    return serve(request, inquire_definition, error);
}

static json_t *find_references(Request *request, GError **error)
{
    return serve(request, inquire_references, error);
}

static json_t *draw_map(Request *request, GError **error)
{
    json_auto_t *map = serve(request, inquire_map, error);
    const char *text = json_get_text(map, "text");
    if (text)
        request_answer(request, 200, "text/plain; charset=utf-8", text, strlen(text));
    return text ? json_null() : NULL;
}

const Operation code_operations[] = {
    { "GET", "/api/folders/{id}/diagnostics", "code diagnostics", ACCESS_VIEWER, list_diagnostics,
      "List a source file's errors and warnings", .query = &code_file_query,
      .output = &diagnostics_shape },
    { "GET", "/api/folders/{id}/outline", "code outline", ACCESS_VIEWER, list_outline,
      "List what a source file declares", .query = &code_file_query, .output = &symbols_shape },
    { "GET", "/api/folders/{id}/symbols", "code find", ACCESS_VIEWER, find_symbol,
      "Find symbols by name", .query = &code_name_query, .output = &symbols_shape },
    { "GET", "/api/folders/{id}/definition", "code definition", ACCESS_VIEWER, find_definition,
      "Find where a symbol is defined", .query = &code_use_query, .output = &places_shape },
    { "GET", "/api/folders/{id}/references", "code references", ACCESS_VIEWER, find_references,
      "Find where a symbol is used", .query = &code_use_query, .output = &places_shape },
    { "GET", "/api/folders/{id}/map", "code map", ACCESS_VIEWER, draw_map,
      "Show the most important source files, with their symbols", .query = &code_map_query,
      .media_type = "text/plain" },
    { 0 },
};
