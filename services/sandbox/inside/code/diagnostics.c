/* diagnostics.c - What is wrong in a file. */
#include "services/sandbox/inside/code/findings.h"

enum { SEVERITY_ERROR = 1, SEVERITY_WARNING, SEVERITY_INFO, MESSAGE_CHARS = 1000, CODE_CHARS = 80 };

static const char *const severities[] = {
    [SEVERITY_ERROR] = "error", [SEVERITY_WARNING] = "warning", [SEVERITY_INFO] = "info"
};

/* tsserver counts from 1. */
static json_t *from_location(const json_t *location)
{
    return json_pack("{s:I, s:I}", "line", (json_int_t)MAX(json_get_int(location, "line"), 1) - 1,
                     "character", (json_int_t)MAX(json_get_int(location, "offset"), 1) - 1);
}

static json_t *from_tsserver(const json_t *found)
{
    int severity = json_has_text(found, "category", "warning") ? SEVERITY_WARNING : SEVERITY_INFO;
    return json_pack("{s:{s:o, s:o}, s:i, s:s*, s:o}", "range", "start",
                     from_location(json_object_get(found, "start")), "end",
                     from_location(json_object_get(found, "end")), "severity",
                     json_has_text(found, "category", "error") ? SEVERITY_ERROR : severity,
                     "message", json_get_text(found, "text"), "code",
                     json_sprintf("TS%" G_GINT64_FORMAT, json_get_int(found, "code")));
}

static bool ask_tsserver(Desk *desk, const Paper *paper, const char *command, json_t *diagnostics,
                         GError **error)
{
    json_t *params = json_pack("{s:s, s:[s, {s:s}]}", "command", "typescript.tsserverRequest",
                               "arguments", command, "file", paper->uri);
    json_auto_t *result =
        lsp_ask(desk->lsp, "workspace/executeCommand", params, desk->deadline, error);
    if (!result)
        return false;
    const json_t *body = json_object_get(result, "body");
    if (!json_is_array(body))
        return fail(error, APP_ERROR_UPSTREAM,
                    "TypeScript gave no answer: it has stopped, or typescript-language-server is "
                    "older than 4.4.");
    for (size_t i = 0; i < json_array_size(body); i++)
        json_array_append_new(diagnostics, from_tsserver(json_array_get(body, i)));
    return true;
}

/* Returns a new list of the protocol's Diagnostics. */
static json_t *collect(Desk *desk, const Paper *paper, GError **error)
{
    if (desk->language->diagnosing == DIAGNOSTICS_VERSIONED)
        return desk_await(desk, paper, error) ? json_incref(paper->published) : NULL;

    json_auto_t *diagnostics = json_array();
    if (!ask_tsserver(desk, paper, "syntacticDiagnosticsSync", diagnostics, error) ||
        !ask_tsserver(desk, paper, "semanticDiagnosticsSync", diagnostics, error))
        return NULL;
    return g_steal_pointer(&diagnostics);
}

static json_t *describe(const Listing *listing, const json_t *diagnostic)
{
    const json_t *range = json_object_get(diagnostic, "range");
    const Spot start = listing_spot(listing, json_object_get(range, "start"));
    const Spot end = listing_spot(listing, json_object_get(range, "end"));
    int severity = (int)CLAMP(json_get_int(diagnostic, "severity"), SEVERITY_ERROR, SEVERITY_INFO);
    return json_pack("{s:i, s:I, s:I, s:I, s:I, s:s, s:o, s:o}", "rank", severity, "line",
                     (json_int_t)start.line, "column", (json_int_t)start.column, "end_line",
                     (json_int_t)end.line, "end_column", (json_int_t)end.column, "severity",
                     severities[severity], "message",
                     findings_text(json_get_text(diagnostic, "message"), MESSAGE_CHARS), "code",
                     findings_text(json_get_text(diagnostic, "code"), CODE_CHARS));
}

/* clangd quotes a note, such as "declared here", in its error, and lists it again by itself. */
static bool is_note(const json_t *diagnostic)
{
    return json_get_int(diagnostic, "severity") == SEVERITY_INFO &&
           !json_object_get(diagnostic, "code");
}

json_t *code_diagnostics(Desk *desk, const Paper *subject, const json_t *arguments G_GNUC_UNUSED,
                         GError **error)
{
    json_auto_t *diagnostics = collect(desk, subject, error);
    if (!diagnostics)
        return NULL;
    json_t *items = json_array();
    for (size_t i = 0; i < json_array_size(diagnostics); i++) {
        const json_t *diagnostic = json_array_get(diagnostics, i);
        if (!is_note(diagnostic))
            json_array_append_new(items, describe(subject->listing, diagnostic));
    }

    json_t *findings = findings_new(items, CODE_MAX_ITEMS);
    json_object_set_new(findings, "version", json_string(subject->hash));
    if (!desk->has_setup)
        findings_note(findings, "%s", desk->language->guess);
    return findings;
}
