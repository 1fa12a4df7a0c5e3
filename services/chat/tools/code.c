/* code.c - The tools that know about code. */
#include "common/error.h"
#include "services/chat/code/inquiry.h"
#include "services/chat/tools/tables.h"

enum { NOTE_BYTES = 600 };

typedef struct {
    Inquire *inquire;
    void (*append)(GString *out, const json_t *item);
    const char *none;
} Report;

static const char *text_of(const json_t *item, const char *key)
{
    return json_get_text(item, key) ?: "";
}

static int number_of(const json_t *item, const char *key)
{
    return (int)json_get_int(item, key);
}

static void append_diagnostic(GString *out, const json_t *item)
{
    g_string_append_printf(out, "%d:%d: %s: %s", number_of(item, "line"), number_of(item, "column"),
                           text_of(item, "severity"), text_of(item, "message"));
    if (*text_of(item, "code"))
        g_string_append_printf(out, " [%s]", text_of(item, "code"));
}

static void append_symbol(GString *out, const json_t *item)
{
    g_string_append_printf(out, "%d: %s %s", number_of(item, "line"), text_of(item, "kind"),
                           text_of(item, "name"));
    if (*text_of(item, "parent"))
        g_string_append_printf(out, " (in %s)", text_of(item, "parent"));
}

static void append_match(GString *out, const json_t *item)
{
    g_string_append_printf(out, "%s:", text_of(item, "path"));
    append_symbol(out, item);
}

static void append_place(GString *out, const json_t *item)
{
    g_string_append_printf(out, "%s:%d:%d: %s", text_of(item, "path"), number_of(item, "line"),
                           number_of(item, "column"), text_of(item, "text"));
}

static json_t *ask(const ToolCall *call, Inquire *inquire, GError **error)
{
    const Inquiry inquiry = { .folder = call->folder,
                              .person_id = call->run->owner.text,
                              .arguments = call->arguments,
                              .cancel = call->cancel,
                              .max_ms = MAX(call->max_ms, 1),
                              .max_bytes = call->max_bytes };
    return inquire(&inquiry, error);
}

static bool report(const ToolCall *call, Report how, GString *out, GError **error)
{
    json_auto_t *findings = ask(call, how.inquire, error);
    const json_t *items = json_object_get(findings, "items");
    if (!findings)
        return false;
    if (!json_is_array(items))
        return fail(error, APP_ERROR_INVALID, "The file was not looked at. %s",
                    text_of(findings, "note"));

    if (json_array_size(items) == 0)
        g_string_append_printf(out, "%s\n", how.none);
    for (size_t i = 0; i < json_array_size(items); i++) {
        size_t before = out->len;
        how.append(out, json_array_get(items, i));
        g_string_append_c(out, '\n');
        if (i > 0 && out->len + NOTE_BYTES > call->max_bytes) {
            g_string_append_printf(g_string_truncate(out, before), "[%zu more do not fit.]\n",
                                   json_array_size(items) - i);
            break;
        }
    }
    if (*text_of(findings, "note"))
        g_string_append_printf(out, "[%s]\n", text_of(findings, "note"));
    return true;
}

static bool list_diagnostics(const ToolCall *call, ToolResult *result, GError **error)
{
    const Report how = { inquire_diagnostics, append_diagnostic, "No problems in this file." };
    return report(call, how, result->text, error);
}

static bool list_outline(const ToolCall *call, ToolResult *result, GError **error)
{
    const Report how = { inquire_outline, append_symbol, "No symbols were found in this file." };
    return report(call, how, result->text, error);
}

static bool find_symbol(const ToolCall *call, ToolResult *result, GError **error)
{
    const Report how = { inquire_symbol, append_match,
                         "No symbol was found by that name. Try grep." };
    return report(call, how, result->text, error);
}

static bool find_definition(const ToolCall *call, ToolResult *result, GError **error)
{
    const Report how = { inquire_definition, append_place, "No definition was found. Try grep." };
    return report(call, how, result->text, error);
}

static bool find_references(const ToolCall *call, ToolResult *result, GError **error)
{
    const Report how = { inquire_references, append_place, "No references were found. Try grep." };
    return report(call, how, result->text, error);
}

static bool draw_map(const ToolCall *call, ToolResult *result, GError **error)
{
    json_auto_t *map = ask(call, inquire_map, error);
    g_string_append(result->text, text_of(map, "text"));
    return map != NULL;
}

const Tool code_tools[] = {
    {
        .name = "code_diagnostics",
        .description = "Check a C, C++, JavaScript or TypeScript file for compile errors, type "
                       "errors and warnings. A language server (LSP) reads it as it is now.",
        .input = &code_file_query,
        .effect = TOOL_READS,
        .run = list_diagnostics,
    },
    {
        .name = "code_outline",
        .description = "List the symbols of a source file: its functions, classes, types and their "
                       "members, with their lines.",
        .input = &code_file_query,
        .effect = TOOL_READS,
        .run = list_outline,
    },
    {
        .name = "find_symbol",
        .description = "Find a function, class, type or other symbol in the project's code by its "
                       "name, in most languages.",
        .input = &code_name_query,
        .effect = TOOL_READS,
        .run = find_symbol,
    },
    {
        .name = "find_definition",
        .description = "Go to the definition of a symbol that is used in C, C++, JavaScript or "
                       "TypeScript code.",
        .input = &code_use_query,
        .effect = TOOL_READS,
        .run = find_definition,
    },
    {
        .name = "find_references",
        .description = "Find the references to a symbol in C, C++, JavaScript or TypeScript code: "
                       "its callers and other uses, and not others of the same name.",
        .input = &code_use_query,
        .effect = TOOL_READS,
        .run = find_references,
    },
    {
        .name = "repo_map",
        .description = "Get an overview of the repository's structure: a compact map of its most "
                       "important code files and their top-level symbols.",
        .input = &code_map_query,
        .effect = TOOL_READS,
        .run = draw_map,
    },
    { 0 },
};
