/* outline.c - What a file declares. */
#include "services/sandbox/inside/code/findings.h"

enum { NAME_CHARS = 200 };

/* The protocol's SymbolKind. What is declared in the others, such as a function, is local. */
static const struct {
    const char *name;
    bool has_members;
} kinds[] = {
    [2] = { "module", true },     [3] = { "namespace", true },    [4] = { "package", true },
    [5] = { "class", true },      [6] = { "method", false },      [7] = { "property", false },
    [8] = { "field", false },     [9] = { "constructor", false }, [10] = { "enum", true },
    [11] = { "interface", true }, [12] = { "function", false },   [13] = { "variable", false },
    [14] = { "constant", false }, [22] = { "enumerator", false }, [23] = { "struct", true },
};

/* A server may answer with a flat list of SymbolInformation, whatever the client prefers. */
static const json_t *range_of(const json_t *symbol)
{
    return json_object_get(symbol, "selectionRange")
               ?: json_object_get(json_object_get(symbol, "location"), "range");
}

static void add_symbols(json_t *items, const Paper *paper, const json_t *symbols, json_t *parent)
{
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const json_t *symbol = json_array_get(symbols, i);
        const json_t *start = json_object_get(range_of(symbol), "start");
        uint64_t kind = (uint64_t)json_get_int(symbol, "kind");
        kind = kind < G_N_ELEMENTS(kinds) ? kind : 0;
        json_auto_t *name = findings_text(json_get_text(symbol, "name"), NAME_CHARS);
        json_array_append_new(
            items, json_pack("{s:s, s:I, s:s, s:O, s:O?}", "path", paper->path, "line",
                             (json_int_t)listing_spot(paper->listing, start).line, "kind",
                             kinds[kind].name ?: "symbol", "name", name, "parent", parent));
        if (kinds[kind].has_members)
            add_symbols(items, paper, json_object_get(symbol, "children"), name);
    }
}

json_t *code_outline(Desk *desk, const Paper *subject, const json_t *arguments G_GNUC_UNUSED,
                     GError **error)
{
    json_auto_t *symbols =
        lsp_ask(desk->lsp, "textDocument/documentSymbol",
                json_pack("{s:{s:s}}", "textDocument", "uri", subject->uri), desk->deadline, error);
    if (!symbols)
        return NULL;
    json_t *items = json_array();
    add_symbols(items, subject, symbols, NULL);
    return findings_new(items, CODE_MAX_OUTLINE);
}
