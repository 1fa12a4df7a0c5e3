#include "services/sandbox/inside/code/code.h"

#include "common/mcp/protocol.h"
#include "common/text.h"
#include "services/sandbox/inside/code/findings.h"
#include "services/sandbox/inside/files_disk.h"

#include <sysexits.h>

typedef struct {
    const char *name;
    CodeQuestion *answer;
    bool is_wide;
} Method;

static const Method methods[] = {
    { "diagnostics", code_diagnostics, false },
    { "outline", code_outline, false },
    { "definition", code_definition, true },
    { "references", code_references, true },
};

static json_t *explain_absence(const Language *language)
{
    return json_pack("{s:n, s:b, s:o}", "items", "more", false, "note",
                     json_sprintf("%s is not installed in the sandbox. To install it, %s.",
                                  language->argv[0], language->install));
}

/* typescript-language-server outlives its tsserver, and from then on finds nothing. */
static bool check_emptiness(Desk *desk, const Paper *subject, GError **error)
{
    json_auto_t *diagnostics = code_diagnostics(desk, subject, NULL, error);
    return diagnostics != NULL;
}

static json_t *ask(Desk *desk, const Method *method, const json_t *arguments, GError **error)
{
    g_autofree char *path = disk_resolve(json_get_text(arguments, "path"), error);
    if (!path)
        return NULL;
    if (!language_dialect(desk->language, path))
        return fail_null(error, APP_ERROR_INVALID, "That leads to %s; ask about it by that name.",
                         path);
    g_autofree char *program = g_find_program_in_path(desk->language->argv[0]);
    if (!program)
        return explain_absence(desk->language);

    const Paper *subject = desk_prepare(desk, path, method->is_wide, error);
    json_auto_t *findings = subject ? method->answer(desk, subject, arguments, error) : NULL;
    if (findings && method->answer != code_diagnostics &&
        json_array_size(json_object_get(findings, "items")) == 0 &&
        !check_emptiness(desk, subject, error))
        return NULL;
    return g_steal_pointer(&findings);
}

static json_t *serve(Desk *desk, const json_t *request, GError **error)
{
    if (json_has_text(request, "method", "initialize"))
        return json_pack("{s:s}", "protocolVersion", MCP_LEGACY_VERSION);
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (json_has_text(request, "method", methods[i].name))
            return ask(desk, &methods[i], json_object_get(request, "params"), error);
    return fail_null(error, APP_ERROR_INVALID, "There is no such question.");
}

static json_t *describe_failure(const GError *error)
{
    g_autofree char *message = text_from_bytes(error->message, strlen(error->message));
    return json_pack("{s:s, s:i}", "error", message, "code",
                     error->domain == APP_ERROR ? error->code : APP_ERROR_UPSTREAM);
}

/* If the server is at fault we end too, so that the asker is shown what it last wrote. */
static bool respond(Desk *desk, const json_t *request)
{
    g_autoptr(GError) error = NULL;
    json_t *result = serve(desk, request, &error);
    if (error_is(error, APP_ERROR_UPSTREAM)) {
        g_printerr("%s\n", error_detail(error));
        return false;
    }
    json_auto_t *response =
        mcp_result(json_object_get(request, "id"), error ? describe_failure(error) : result);
    g_autofree char *line = json_format(response);
    return puts(line) >= 0 && fflush(stdout) == 0;
}

int code_main(int argc, char **argv)
{
    const Language *language = argc == 2 ? language_named(argv[1]) : NULL;
    if (!language) {
        fputs("Usage: covey-inside code LANGUAGE\n", stderr);
        return EX_USAGE;
    }
    disk_omit_advice();
    g_autoptr(Desk) desk = desk_new(language);
    for (;;) {
        json_auto_t *message = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL);
        if (!message)
            return EX_OK;
        if (mcp_kind(message) == MCP_REQUEST && !respond(desk, message))
            return EX_UNAVAILABLE;
    }
}
