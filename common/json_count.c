#include "common/json_count.h"

bool json_fits_count(const char *bytes, size_t length)
{
    /* Each value takes a comma or a bracket too. */
    if (length < 2 * (size_t)JSON_MAX_VALUES)
        return true;

    int count = 1;
    bool is_in_text = false;
    bool has_opened = false;
    for (size_t at = 0; at < length && count <= JSON_MAX_VALUES; at++) {
        const char byte = bytes[at];
        if (is_in_text) {
            at += byte == '\\';
            is_in_text = byte != '"';
        } else if ((unsigned char)byte > ' ') {
            count += byte == ',' || (has_opened && byte != ']' && byte != '}');
            has_opened = byte == '[' || byte == '{';
            is_in_text = byte == '"';
        }
    }
    return count <= JSON_MAX_VALUES;
}
