/* Contents are appended to one file, the pack, since making a file for each would take several
 * times as long. The index is a row of entries, and is dated when the update that wrote it began.
 */
#include "services/sandbox/inside/history_copy.h"

#include "common/sandbox/files.h"
#include "common/sandbox/sandbox.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_program.h"
#include "services/sandbox/inside/usage.h"

#include <errno.h>
#include <fcntl.h>

#define INDEX SANDBOX_HISTORY "/index"
#define PACK SANDBOX_HISTORY "/pack"

enum {
    MAX_LIST_BYTES = 16 * 1024 * 1024,
    MAX_PACK_BYTES = 768 * 1024 * 1024,
    SPARE_PACK_BYTES = 16 * 1024 * 1024,
    SHARE_OF_FREE_DISK = 4, /* one update may take a quarter */
    COPYING_SECONDS = 15,   /* after which the rest is left for the next command */
    NO_COPY = -1,
    NANOSECONDS = 1000 * 1000 * 1000,
};

typedef struct {
    int64_t inode;
    int64_t size;
    int64_t changed_at; /* which, unlike the time of modification, no program can set */
    int64_t mode;
} Stamp;

typedef struct {
    Stamp stamp;
    int64_t offset; /* in the pack, or NO_COPY */
    uint32_t checksum;
    uint32_t length; /* of the whole entry */
    char path[];
} Entry;

typedef struct {
    ChangeFound *found;
    void *data;
    char *old_index;
    int64_t since;      /* when it was made */
    GHashTable *unseen; /* its entries, by path */
    GHashTable *inodes; /* of those that have a copy */
    GString *index;
    size_t old_length;
    Descriptor pack;
    int64_t pack_bytes;
    int64_t max_pack_bytes;
    int64_t copies_until;
    bool has_read;
    bool has_missed;
} Update;

static void update_clear(Update *update)
{
    g_free(update->old_index);
    g_hash_table_unref(update->unseen);
    g_hash_table_unref(update->inodes);
    g_string_free(update->index, true);
    descriptor_clear(&update->pack);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Update, update_clear)

static int64_t nanoseconds(struct statx_timestamp time)
{
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

static bool look_at(Descriptor from, const char *path, struct statx *status)
{
    return statx(from, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
                 status) == 0;
}

/* Returns the bytes of the pack that its entries use, or -1 if it is missing or was cut short. */
static int64_t load_index(Update *update)
{
    struct statx status = { 0 };
    if (!look_at(AT_FDCWD, INDEX, &status) ||
        !g_file_get_contents(INDEX, &update->old_index, &update->old_length, NULL))
        return -1;
    update->since = nanoseconds(status.stx_mtime);

    int64_t used = 0;
    for (size_t at = 0; at < update->old_length;) {
        Entry *entry = (Entry *)(update->old_index + at);
        size_t left = update->old_length - at;
        if (left <= sizeof *entry || entry->length <= sizeof *entry || entry->length > left)
            return -1;
        at += entry->length;
        g_hash_table_insert(update->unseen, entry->path, entry);
        if (entry->offset == NO_COPY)
            continue;
        g_hash_table_add(update->inodes, &entry->stamp.inode);
        used += entry->stamp.size;
    }
    return used;
}

/* While no command runs, the folder itself is the truth, so a wasteful pack is simply begun anew.
 */
static bool open_copy(Update *update)
{
    update->pack = open(PACK, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    update->pack_bytes = lseek(update->pack, 0, SEEK_END);
    int64_t used = load_index(update);
    bool is_sound = used >= 0 && used <= update->pack_bytes;
    if (update->found || (is_sound && update->pack_bytes - used <= used / 2 + SPARE_PACK_BYTES))
        return is_sound;

    unlink(INDEX);
    g_hash_table_remove_all(update->unseen);
    update->old_length = SIZE_MAX;
    update->pack_bytes = 0;
    return ftruncate(update->pack, 0) == 0;
}

/* The pack is not synced; the checksum finds what a loss of power has left unwritten. */
static GString *unpack(const Update *update, const Entry *entry)
{
    if (!entry || entry->offset == NO_COPY || entry->stamp.size > EDITS_MAX_FILE_BYTES)
        return NULL;
    g_autoptr(GString) content = g_string_set_size(g_string_new(NULL), (size_t)entry->stamp.size);
    bool is_sound =
        pread(update->pack, content->str, content->len, entry->offset) == entry->stamp.size &&
        g_string_hash(content) == entry->checksum;
    return is_sound ? g_steal_pointer(&content) : NULL;
}

static int64_t pack(Update *update, const GString *content)
{
    int64_t offset = update->pack_bytes;
    if (offset + (int64_t)content->len > update->max_pack_bytes ||
        pwrite(update->pack, content->str, content->len, offset) != (ssize_t)content->len)
        return NO_COPY;
    update->pack_bytes += (int64_t)content->len;
    return offset;
}

static void add_entry(Update *update, Entry entry, const char *path)
{
    static const char padding[sizeof(int64_t)] = "";
    size_t length = strlen(path);
    size_t n_zeros = sizeof padding - length % sizeof padding;
    entry.length = (uint32_t)(sizeof entry + length + n_zeros);
    g_string_append_len(update->index, (const char *)&entry, sizeof entry);
    g_string_append_len(update->index, path, (gssize)length);
    g_string_append_len(update->index, padding, (gssize)n_zeros);
}

static void report(const Update *update, const char *path, Version before, Version after)
{
    if (update->found)
        update->found(&(Change){ path, before, after }, update->data);
}

/* A file that is new to the list may be an old one that had been ignored, which undoing must not
 * delete. */
static void report_arrival(const Update *update, const char *path, const struct statx *status,
                           Version after)
{
    int64_t inode = (int64_t)status->stx_ino;
    bool is_new = nanoseconds(status->stx_mask & STATX_BTIME ? status->stx_btime
                                                             : status->stx_mtime) >= update->since;
    if (is_new || g_hash_table_contains(update->inodes, &inode))
        report(update, path, (Version){ 0 }, after);
    else if (nanoseconds(status->stx_ctime) >= update->since)
        report(update, path, (Version){ .exists = true }, after);
}

static bool can_read(const Update *update, int64_t size)
{
    return size <= EDITS_MAX_FILE_BYTES && g_get_monotonic_time() < update->copies_until;
}

static bool can_copy(const Update *update, int64_t size)
{
    return can_read(update, size) && update->pack_bytes + size <= update->max_pack_bytes;
}

static bool is_current(const Update *update, const Entry *old, const Stamp *stamp)
{
    if (!old || memcmp(&old->stamp, stamp, sizeof *stamp) != 0)
        return false;
    if (old->offset == NO_COPY)
        return update->found || !can_copy(update, stamp->size);
    /* Times are coarse, so a file that changed as it was last read may have changed again. */
    return stamp->changed_at < update->since;
}

static void visit(Update *update, const char *path, const Entry *old, const struct statx *status)
{
    Entry entry = {
        .stamp = { (int64_t)status->stx_ino, (int64_t)status->stx_size,
                   nanoseconds(status->stx_ctime), status->stx_mode & ACCESSPERMS },
        .offset = NO_COPY,
    };
    if (is_current(update, old, &entry.stamp)) {
        add_entry(update, *old, path);
        return;
    }

    update->has_read = true;
    bool is_wanted =
        update->found ? can_read(update, entry.stamp.size) : can_copy(update, entry.stamp.size);
    g_autoptr(GString) before = unpack(update, old);
    g_autoptr(GString) after = is_wanted ? disk_load(path, NULL) : NULL;
    bool is_same = before && after && g_string_equal(before, after);
    if (after) {
        entry.stamp.size = (int64_t)after->len;
        entry.offset = is_same ? old->offset : pack(update, after);
        entry.checksum = g_string_hash(after);
    }
    add_entry(update, entry, path);

    const Version now = { true, (mode_t)entry.stamp.mode, after };
    if (!old)
        report_arrival(update, path, status, now);
    else if (!is_same || old->stamp.mode != entry.stamp.mode)
        report(update, path, (Version){ true, (mode_t)old->stamp.mode, before }, now);
}

static void visit_listed(Update *update, const GString *list)
{
    const char *end = list->str + list->len;
    for (const char *path = list->str; path + strlen(path) < end; path += strlen(path) + 1) {
        struct statx status;
        void *old = NULL;
        if (!look_at(AT_FDCWD, path, &status) || !S_ISREG(status.stx_mode))
            continue;
        g_hash_table_steal_extended(update->unseen, path, NULL, &old);
        visit(update, path, old, &status);
    }
}

/* It is gone, or has come to be ignored. */
static void visit_unlisted(void *path, void *value, void *data)
{
    Update *update = data;
    const Entry *old = value;
    struct statx status;
    g_auto(Descriptor) fd = disk_reach(path, O_PATH);
    if (fd < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) {
        update->has_missed = true;
    } else if (fd >= 0 && look_at(fd, "", &status) && S_ISREG(status.stx_mode)) {
        visit(update, path, old, &status);
    } else {
        g_autoptr(GString) before = unpack(update, old);
        report(update, path, (Version){ true, (mode_t)old->stamp.mode, before }, (Version){ 0 });
    }
}

bool copy_update(ChangeFound *found, void *data)
{
    struct timespec began;
    clock_gettime(CLOCK_REALTIME_COARSE, &began);
    const Program ripgrep = {
        .argv = (const char *[]){ FILES_RIPGREP, "--files", "--null", "--glob=!.git", NULL },
        .max_bytes = MAX_LIST_BYTES,
        .max_status = 2, /* it lists all that it can read */
    };
    g_autoptr(GString) list = program_run(&ripgrep, NULL);
    g_auto(Update) update = {
        .found = found,
        .data = data,
        .unseen = g_hash_table_new(g_str_hash, g_str_equal),
        .inodes = g_hash_table_new(g_int64_hash, g_int64_equal),
        .index = g_string_new(NULL),
        .pack = -1,
    };
    if (!list || list->len > MAX_LIST_BYTES || !open_copy(&update))
        return false;

    update.max_pack_bytes =
        MIN(MAX_PACK_BYTES, update.pack_bytes + usage_free_disk().bytes / SHARE_OF_FREE_DISK);
    update.copies_until = g_get_monotonic_time() + COPYING_SECONDS * G_TIME_SPAN_SECOND;
    visit_listed(&update, list);
    if (found)
        g_hash_table_foreach(update.unseen, visit_unlisted, &update);
    bool is_same = !update.has_read && update.index->len == update.old_length;
    return (is_same || history_put(INDEX, update.index)) &&
           utimensat(AT_FDCWD, INDEX, (struct timespec[]){ began, began }, 0) == 0 &&
           !update.has_missed;
}
