#include "services/storage/pieces.h"

enum { PIECE_BYTES = 8 * 1024 * 1024, TAR_BYTES_PER_FILE = 2048 };

/* The sizes are the sandbox's word, and their sum must not overflow. */
static const size_t most_file_bytes = (size_t)1 << 40;

typedef struct {
    GString *paths; /* each ending in NUL */
    size_t bytes;
} Batch;

/* Each of these programs goes on past what it cannot read, and gives that a line of its errors. */
static bool run(const Pieces *pieces, const char *const *argv, GBytes *input, SandboxResult *result,
                GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (pieces->in_home)
        g_strv_builder_add_many(builder, "env", "--chdir=" SANDBOX_HOME, NULL);
    g_strv_builder_addv(builder, (const char **)argv);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    const SandboxCommand command = {
        .folder = pieces->folder,
        .argv = (const char *const *)words,
        .input = input,
        .max_output = SANDBOX_MAX_OUTPUT_BYTES,
        .read_only = true,
        .needs_folder = true,
    };
    if (!sandbox_run(&command, pieces->cancel, result, error))
        return false;
    if (result->limit_hit || result->exit_code > 1)
        return fail(error, APP_ERROR_UNAVAILABLE,
                    "Cannot read the files: %s ended with status %d. %s", argv[0],
                    result->exit_code, result->limit_hit ?: "");
    g_string_append(pieces->unread, result->errors->str);
    return true;
}

static bool read_batch(Pieces *pieces, Batch *batch, GError **error)
{
    const char *argv[] = {
        "tar",
        "--create",
        "--no-recursion",
        "--ignore-failed-read",
        "--null",
        "--files-from=-",
        "--warning=no-file-changed",
        pieces->copies_hard_links ? "--hard-dereference" : NULL,
        NULL,
    };
    g_autoptr(GBytes) paths = g_bytes_new(batch->paths->str, batch->paths->len);
    g_string_truncate(batch->paths, 0);
    batch->bytes = 0;

    g_auto(SandboxResult) result = { 0 };
    if (!run(pieces, argv, paths, &result, error))
        return false;
    pieces->unsettled += result.exit_code == 1;
    return pieces->take(PIECE_BATCH, result.output, pieces->data, error);
}

/* The item goes by standard input, since an argument must be text. */
static bool read_parts(const Pieces *pieces, const char *item, size_t size, GError **error)
{
    static const char script[] =
        "IFS=/ read -r -d '' size mode time path; printf '%s\\0' \"$1/$mode/$time/$path\";"
        " dd if=\"$path\" bs=64K skip=$1 count=$2 iflag=skip_bytes,count_bytes status=none";
    g_autoptr(GBytes) input = g_bytes_new(item, strlen(item) + 1);
    g_autofree char *count = g_strdup_printf("%d", PIECE_BYTES);

    for (size_t offset = 0; offset < size; offset += PIECE_BYTES) {
        g_autofree char *skip = g_strdup_printf("%zu", offset);
        const char *argv[] = { "bash", "-c", script, "bash", skip, count, NULL };
        g_auto(SandboxResult) result = { 0 };
        if (!run(pieces, argv, input, &result, error))
            return false;
        if (result.exit_code != 0)
            break;
        if (!pieces->take(PIECE_PART, result.output, pieces->data, error))
            return false;
        if (result.output->len < PIECE_BYTES)
            break;
    }
    return true;
}

/* item is "SIZE/MODE/TIME/./PATH" for a file, "./PATH" for a link, and "./PATH/" for a folder. */
static bool read_item(Pieces *pieces, Batch *batch, const char *item, GError **error)
{
    size_t size = g_ascii_strtoull(item, NULL, 10);
    const char *path = strstr(item, "./");
    if (!path)
        return fail(error, APP_ERROR_UPSTREAM, "Its list of files makes no sense.");

    pieces->files += !g_str_has_suffix(path, "/");
    pieces->bytes += (int64_t)MIN(size, most_file_bytes);
    if (size > PIECE_BYTES)
        return read_parts(pieces, item, size, error);

    g_string_append_len(batch->paths, path, (gssize)strlen(path) + 1);
    batch->bytes += size + strlen(path) + TAR_BYTES_PER_FILE;
    return batch->bytes < PIECE_BYTES || read_batch(pieces, batch, error);
}

/* A folder follows its content, so that its mode and time are restored last. */
bool pieces_read(Pieces *pieces, GError **error)
{
    static const char script[] = "find . -mindepth 1 -depth -type f -printf '%s/%m/%T@/%p\\0'"
                                 " -or -type d -printf '%p/\\0' -or -type l -print0";
    static const char *const argv[] = { "bash", "-c", script, NULL };

    g_auto(SandboxResult) listing = { 0 };
    g_autoptr(GError) cause = NULL;
    const bool is_listed = run(pieces, argv, NULL, &listing, &cause);
    if (listing.limit_hit && listing.output->len >= SANDBOX_MAX_OUTPUT_BYTES)
        return fail(error, APP_ERROR_CONFLICT,
                    "A folder has too many files: the list of their paths may take %d MiB.",
                    SANDBOX_MAX_OUTPUT_BYTES >> 20);
    if (!is_listed)
        return error_is(cause, APP_ERROR_NOT_FOUND) ||
               fail(error, cause->code, "%s", cause->message);

    g_autoptr(GString) paths = g_string_new(NULL);
    Batch batch = { paths, 0 };
    const GString *items = listing.output;
    for (const char *item = items->str; item < items->str + items->len; item += strlen(item) + 1)
        if (!read_item(pieces, &batch, item, error))
            return false;
    return paths->len == 0 || read_batch(pieces, &batch, error);
}
