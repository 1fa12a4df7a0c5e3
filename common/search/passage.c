#include "common/search/passage.h"

#include "common/text.h"

#include <string.h>

/* The best first. Each counts only from some way in, so that no passage is a scrap. */
static const struct {
    const char *mark;
    size_t kept; /* how much of the mark ends the passage */
    size_t least;
} breaks[] = {
    { "\n\n#", 2, 300 }, { "\n\n", 2, 500 }, { "\n", 1, 600 }, { ". ", 2, 600 },
    { "。", 3, 600 },    { " ", 1, 600 },    { "，", 3, 600 }, { "、", 3, 600 },
};

size_t passage_length(const char *text)
{
    const size_t room = strnlen(text, PASSAGE_MAX_BYTES);
    const char *page_end = memchr(text, '\f', room);
    if (page_end)
        return (size_t)(page_end - text) + 1;
    if (!text[room])
        return room;

    for (size_t i = 0; i < G_N_ELEMENTS(breaks); i++) {
        const size_t least = breaks[i].least;
        const char *found = g_strrstr_len(text + least, (gssize)(room - least), breaks[i].mark);
        if (found)
            return (size_t)(found - text) + breaks[i].kept;
    }
    return text_fit(text, room);
}
