#include "services/chat/model/braces.h"

size_t braces_walk(BraceWalk *walk, const char *text, size_t length)
{
    size_t n = 0;
    while (n < length && !walk->closed) {
        char byte = text[n++];
        if (walk->escaped)
            walk->escaped = false;
        else if (byte == '"')
            walk->in_string = !walk->in_string;
        else if (walk->in_string)
            walk->escaped = byte == '\\';
        else if (byte == '{')
            walk->depth++;
        else if (byte == '}' && walk->depth > 0)
            walk->closed = --walk->depth == 0;
    }
    return n;
}
