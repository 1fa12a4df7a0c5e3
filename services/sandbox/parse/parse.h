/* parse.h - Turns a document into text. Every failure's message is for the person who added it. */
#pragma once

#include "common/error.h"
#include "common/sandbox/parse.h"

typedef struct {
    const GString *bytes;
    const char *name;         /* of the file, or the path of its address */
    const char *content_type; /* these two are NULL for an upload */
    const char *url;
} Source;

/* Start with a zeroed one. */
typedef struct {
    const char *format; /* one of PARSE_FORMATS */
    GString *text;
    char *title; /* may be NULL */
    char *note;  /* says what could not be read; may be NULL */
} Parsed;

void parsed_clear(Parsed *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parsed, parsed_clear)

bool parse_document(const Source *source, Parsed *parsed, GError **error);

/* The formats. Each appends to the text, and may stop once that is past PARSE_MAX_TEXT_BYTES. */
bool parse_pdf(const GString *bytes, Parsed *parsed, GError **error);
bool parse_docx(const GString *bytes, Parsed *parsed, GError **error);
bool parse_csv(const char *table, GString *text, GError **error);
