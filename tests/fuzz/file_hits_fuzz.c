/* The input is what ripgrep printed. */
#include "services/sandbox/inside/files_hits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *hits = hits_parse((const char *)data, size);
    const char *last = "";
    for (size_t i = 0; i < json_array_size(hits); i++) {
        const json_t *hit = json_array_get(hits, i);
        g_assert_cmpstr(last, <=, json_get_text(hit, "path"));
        g_assert_null(strchr(json_get_text(hit, "text"), '\n'));
        last = json_get_text(hit, "path");
    }
    return 0;
}
