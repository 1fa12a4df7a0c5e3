#include "services/chat/code/inquiry.h"

#include "common/mcp/handshake.h"
#include "common/sandbox/file_call.h"
#include "common/sandbox/languages.h"

#define PATH_TYPE FIELD_TEXT, .min = 1, .max = 1000
#define FILE_FIELD "path", PATH_TYPE, .about = "A source file, from the top of the folder."
#define TOP_FIELD "path", PATH_TYPE, .fallback = "\".\"", .about = "Only within this folder."

enum { TIMEOUT_MS = CODE_PATIENCE_MS + 10 * 1000 };

const Shape code_file_query = { .fields = FIELDS({ FILE_FIELD }) };

const Shape code_use_query = {
    .fields = FIELDS({ FILE_FIELD },
                     { "line", FIELD_INTEGER, .min = 1, .max = G_MAXINT, .about = "From 1." },
                     { "symbol", FIELD_LINE, .max = 200, .about = "A name on that line." },
                     { "column", FIELD_INTEGER, .optional = true, .min = 1, .max = G_MAXINT,
                       .about = "Where to begin looking, if the name is there twice." }),
};

const Shape code_name_query = {
    .fields = FIELDS({ "q", FIELD_LINE, .max = 200, .about = "A name, or a part of one." },
                     { TOP_FIELD }),
};

const Shape code_map_query = {
    .fields = FIELDS({ "tokens", FIELD_INTEGER, .fallback = "2000", .min = 100, .max = 20000,
                       .about = "How long the map may be." },
                     { TOP_FIELD }),
};

static int64_t timeout_of(const Inquiry *inquiry)
{
    return inquiry->max_ms ? CLAMP(inquiry->max_ms, 1, TIMEOUT_MS) : TIMEOUT_MS;
}

static json_t *ask_files(const Inquiry *inquiry, const char *verb, GError **error)
{
    const FileCall call = { .folder = inquiry->folder,
                            .verb = verb,
                            .arguments = inquiry->arguments,
                            .max_bytes = inquiry->max_bytes,
                            .timeout_ms = timeout_of(inquiry) };
    g_auto(FileReply) reply = { 0 };
    if (!file_call(&call, inquiry->cancel, &reply, error))
        return NULL;
    return json_incref(json_object_get(reply.head, "data"))
               ?: json_pack("{s:O}", "text", json_object_get(reply.head, "text"));
}

/* A project's own TypeScript runs beside the program that answers, so the code is not trusted. */
static json_t *open_result(const json_t *response, GError **error)
{
    json_t *result = json_object_get(response, "result");
    if (json_object_get(result, "items"))
        return json_incref(result);
    int64_t code = json_get_int(result, "code");
    bool is_known =
        code == APP_ERROR_NOT_FOUND || code == APP_ERROR_CONFLICT || code == APP_ERROR_TOO_LARGE;
    return fail_null(error, is_known ? (AppError)code : APP_ERROR_INVALID, "%s",
                     json_get_text(result, "error") ?: "The language server gave no answer.");
}

static json_t *ask_server(const Inquiry *inquiry, const char *method, GError **error)
{
    const Language *language = language_of(json_get_text(inquiry->arguments, "path"));
    if (!language)
        return json_pack("{s:n, s:b, s:s}", "items", "more", false, "note",
                         "Covey has language servers only for C, C++, JavaScript and TypeScript.");

    /* A server takes one question at a time, so each person has their own. */
    g_autofree char *key = g_strjoin(" ", language->name, inquiry->person_id, NULL);
    json_t *launch =
        json_pack("{s:s, s:s, s:s, s:[s, s, s], s:{}, s:b, s:s}", "server", inquiry->folder.id.text,
                  "key", key, "person", inquiry->person_id, "argv", SANDBOX_INSIDE, "code",
                  language->name, "variables", "read_only", true, "title", "The language server");
    json_auto_t *question = json_pack(
        "{s:o, s:s, s:I, s:s, s:O}", "launch", launch, "protocol", MCP_LEGACY_VERSION, "timeout_ms",
        (json_int_t)timeout_of(inquiry), "method", method, "params", inquiry->arguments);
    g_autofree char *protocol = NULL;
    json_auto_t *response =
        sandbox_ask_server(&inquiry->folder, question, inquiry->cancel, &protocol, error);
    return response ? open_result(response, error) : NULL;
}

json_t *inquire_diagnostics(const Inquiry *inquiry, GError **error)
{
    return ask_server(inquiry, "diagnostics", error);
}

json_t *inquire_definition(const Inquiry *inquiry, GError **error)
{
    return ask_server(inquiry, "definition", error);
}

json_t *inquire_references(const Inquiry *inquiry, GError **error)
{
    return ask_server(inquiry, "references", error);
}

/* Ctags knows many more languages, and is always installed. */
json_t *inquire_outline(const Inquiry *inquiry, GError **error)
{
    json_auto_t *findings = ask_server(inquiry, "outline", error);
    if (findings && json_is_null(json_object_get(findings, "items")))
        return ask_files(inquiry, "outline", error);
    return g_steal_pointer(&findings);
}

json_t *inquire_symbol(const Inquiry *inquiry, GError **error)
{
    return ask_files(inquiry, "find_symbol", error);
}

json_t *inquire_map(const Inquiry *inquiry, GError **error)
{
    return ask_files(inquiry, "map", error);
}
