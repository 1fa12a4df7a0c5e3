/* parse.h - How a service and `covey-parse NAME [MEDIA_TYPE URL]` talk.
 *
 * The file is its standard input. It prints a parcel: {format, title?, note?} and then the text, in
 * which a form feed separates a PDF's pages; or only {error}, a sentence for the person.
 */
#pragma once

enum {
    PARSE_MAX_FILE_MIB = 32,
    PARSE_MAX_FILE_BYTES = PARSE_MAX_FILE_MIB * 1024 * 1024,
    PARSE_MAX_TEXT_MIB = 5,
    PARSE_MAX_TEXT_BYTES = PARSE_MAX_TEXT_MIB * 1024 * 1024,
};

#define PARSE_FORMATS "markdown text html pdf docx csv"
