#include "services/storage/ollama/progress.h"

#include "common/error.h"
#include "common/text.h"
#include "services/storage/ollama/server.h"

enum { MAX_LINE_BYTES = 64 * 1024, MAX_LAYERS = 10000, STAGE_CHARS = 100, DIGEST_CHARS = 100 };

/* Far above any model's, and small enough that no sum of them overflows. */
static const int64_t max_layer_bytes = INT64_MAX / MAX_LAYERS;

void pull_progress_clear(PullProgress *progress)
{
    g_free(progress->stage);
    json_decref(progress->layers);
}

static bool count_layer(PullProgress *progress, const json_t *line, GError **error)
{
    g_autofree char *digest = text_summary(json_get_text(line, "digest"), DIGEST_CHARS);
    progress->layers = progress->layers ?: json_object();
    const json_t *before = json_object_get(progress->layers, digest);
    if (!before && json_object_size(progress->layers) == MAX_LAYERS)
        return fail(error, APP_ERROR_UPSTREAM, "A model may have at most %d layers.", MAX_LAYERS);

    json_int_t total = CLAMP(json_get_int(line, "total"), 0, max_layer_bytes);
    json_int_t completed = CLAMP(json_get_int(line, "completed"), 0, total);
    progress->total_bytes += total - json_get_int(before, "total");
    progress->completed_bytes += completed - json_get_int(before, "completed");
    json_object_set_new(progress->layers, digest,
                        json_pack("{s:I, s:I}", "total", total, "completed", completed));
    return true;
}

static bool read_line(PullProgress *progress, const char *bytes, size_t length, GError **error)
{
    json_auto_t *line = json_parse(bytes, length, NULL);
    const char *status = json_get_text(line, "status");
    if (!status || json_get_text(line, "error"))
        return ollama_fail(line, error);

    bool is_layer = json_get_text(line, "digest") != NULL;
    g_free(progress->stage);
    progress->stage = text_summary(is_layer ? "downloading" : status, STAGE_CHARS);
    progress->succeeded |= g_str_equal(status, "success");
    return !is_layer || count_layer(progress, line, error);
}

bool pull_progress_read(PullProgress *progress, GString *unread, GError **error)
{
    size_t start = 0;
    for (const char *end = NULL; (end = memchr(unread->str + start, '\n', unread->len - start));) {
        size_t length = (size_t)(end - unread->str) - start;
        if (length > 0 && !read_line(progress, unread->str + start, length, error))
            return false;
        start += length + 1;
    }
    g_string_erase(unread, 0, (gssize)start);
    return unread->len <= MAX_LINE_BYTES || ollama_fail(NULL, error);
}
