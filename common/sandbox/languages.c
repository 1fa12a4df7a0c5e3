#include "common/sandbox/languages.h"

#include <fnmatch.h>

#define DIALECTS(...) ((const Dialect[]){ __VA_ARGS__, { 0 } })
#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const Language languages[] = {
    {
        .name = "clangd",
        .dialects = DIALECTS({ "*.[ch]", "c" }, { CPP_FILES, "cpp" }),
        /* A background index would not follow edits, and could not be stored. */
        .argv = ARGV("clangd", "--background-index=false", "--pch-storage=memory", "-j=2",
                     "--limit-references=0", "--log=error"),
        .options = "{\"fallbackFlags\": [\"" GUESSED_INCLUDE_1 "\", \"" GUESSED_INCLUDE_2 "\"]}",
        .install = "the server's operator adds the Debian package clangd",
        .inputs = "*", /* anything can be included */
        .setup = "@(compile_commands.json|compile_flags.txt|.clangd)",
        .guess = "There is no compile_commands.json or compile_flags.txt, so clangd has guessed "
                 "the compiler's flags.",
        .diagnosing = DIAGNOSTICS_VERSIONED,
        .keeps_index = true,
        .counts_mark = true,
    },
    {
        .name = "typescript",
        .dialects = DIALECTS({ "*.?([cm])ts", "typescript" }, { "*.tsx", "typescriptreact" },
                             { "*.?([cm])js", "javascript" }, { "*.jsx", "javascriptreact" }),
        .argv = ARGV("typescript-language-server", "--stdio"),
        /* The syntax server would answer from one file alone while a project loads. */
        .options = "{\"disableAutomaticTypingAcquisition\": true,"
                   " \"tsserver\": {\"useSyntaxServer\": \"never\"}}",
        .install = "the server's operator runs `npm install --global typescript@5 "
                   "typescript-language-server@4`. An agent that has the network can add `--prefix "
                   "~/.local` and run that for this folder",
        .inputs = "*.json",
        .setup = "[jt]sconfig.json",
        .guess = "There is no tsconfig.json or jsconfig.json, so default options apply, and "
                 "JavaScript is checked only for its syntax.",
        .diagnosing = DIAGNOSTICS_TSSERVER,
        .breaks_at_separators = true,
    },
};

bool path_is_named(const char *path, const char *pattern)
{
    const char *slash = strrchr(path, '/');
    return fnmatch(pattern, slash ? slash + 1 : path, FNM_EXTMATCH) == 0;
}

const char *language_dialect(const Language *language, const char *path)
{
    const Dialect *dialect = language->dialects;
    while (dialect->pattern && !path_is_named(path, dialect->pattern))
        dialect++;
    return dialect->id;
}

const Language *language_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (g_str_equal(name, languages[i].name))
            return &languages[i];
    return NULL;
}

const Language *language_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (language_dialect(&languages[i], path))
            return &languages[i];
    return NULL;
}
