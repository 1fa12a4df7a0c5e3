/* languages.h - The language servers that Covey knows, and how a service asks one.
 *
 * `covey-inside code LANGUAGE` stands between the two, and lives in the sandbox as an MCP server
 * does. Its methods are diagnostics, outline, definition and references. A result is {items, more,
 * note, version}, with null items if the server is not installed, or {error, code} with an
 * AppError.
 */
#pragma once

#include "common/sandbox/sandbox.h"

#define CPP_FILES "*.@(cc|cpp|cxx|hh|hpp|hxx|C|H)"

/* Where clangd looks for headers in a project that does not say. */
#define GUESSED_INCLUDE_1 "-I" SANDBOX_FOLDER
#define GUESSED_INCLUDE_2 "-I" SANDBOX_FOLDER "/include"

enum {
    CODE_MAX_ITEMS = 500,
    CODE_MAX_OUTLINE = 2000,
    CODE_PATIENCE_MS = 45 * 1000, /* for one question, once its turn has come */
};

/* How to know that diagnostics are whole, and are about the text that was last sent. */
typedef enum {
    DIAGNOSTICS_VERSIONED, /* they are published at once, with the text's version */
    DIAGNOSTICS_TSSERVER,  /* they are published in parts and without it, so tsserver is asked */
} Diagnosing;

/* Patterns are about a file's name, as fnmatch() takes them with FNM_EXTMATCH. */
typedef struct {
    const char *pattern;
    const char *id; /* the protocol's languageId */
} Dialect;

typedef struct {
    const char *name;
    const Dialect *dialects;
    const char *const *argv;
    const char *options; /* initializationOptions, as JSON */
    const char *install; /* completes "To install it," */
    const char *inputs;  /* a pattern for the other files on which its answers depend */
    const char *setup;   /* one for those without which it has to guess */
    const char *guess;   /* what to say then */
    Diagnosing diagnosing;
    bool keeps_index;          /* it knows only files that it was shown, as they were then */
    bool counts_mark;          /* a byte order mark takes a column */
    bool breaks_at_separators; /* U+2028 and U+2029 end a line */
} Language;

/* Each of these gives NULL if there is none. */
const Language *language_named(const char *name);
const Language *language_of(const char *path);
const char *language_dialect(const Language *language, const char *path);

bool path_is_named(const char *path, const char *pattern);
