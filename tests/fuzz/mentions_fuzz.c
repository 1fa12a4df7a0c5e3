/* Any reply gives messages that are text and are part of it, and none at all once it is quoted. */
#include "common/prose.h"
#include "common/text.h"
#include "services/missions/swarms/mentions.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *reply = text_from_bytes((const char *)bytes, length);
    g_autoptr(GArray) mentions = mentions_parse(reply);
    const char *rest = reply;
    for (size_t i = 0; i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        g_assert_true(*mention->to && g_str_is_ascii(mention->to));
        g_assert_true(g_utf8_validate(mention->text, -1, NULL));
        rest = strstr(rest, mention->text);
        g_assert_nonnull(rest);
        rest += strlen(mention->text);
    }

    g_autoptr(GString) quoted = g_string_new(NULL);
    prose_append_quoted(quoted, reply, strlen(reply));
    g_autoptr(GArray) echoed = mentions_parse(quoted->str);
    g_assert_cmpuint(echoed->len, ==, 0);
    return 0;
}
