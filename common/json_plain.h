/* json_plain.h - Finds the stretches of a JSON string that stand for themselves. */
#pragma once

#include <glib.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

#define IN_EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Sets the top bit of the lowest byte that is less than the limit, and of none below it. */
static inline uint64_t mark_less(uint64_t bytes, unsigned char limit)
{
    return (bytes - IN_EVERY_BYTE(limit)) & ~bytes & IN_EVERY_BYTE(0x80);
}

/* How many bytes come before the first quote, backslash or control character. */
static inline size_t json_plain_length(const char *text, size_t length)
{
    size_t at = 0;
    for (uint64_t bytes = 0; at + sizeof bytes <= length; at += sizeof bytes) {
        memcpy(&bytes, text + at, sizeof bytes);
        bytes = GUINT64_FROM_LE(bytes);
        uint64_t marks = mark_less(bytes, ' ') | mark_less(bytes ^ IN_EVERY_BYTE('"'), 1) |
                         mark_less(bytes ^ IN_EVERY_BYTE('\\'), 1);
        if (marks)
            return at + (size_t)__builtin_ctzll(marks) / CHAR_BIT;
    }
    while (at < length && (unsigned char)text[at] >= ' ' && text[at] != '"' && text[at] != '\\')
        at++;
    return at;
}
