#include "services/sandbox/inside/code/survey.h"

#include <fts.h>
#include <sys/stat.h>

#define PACKAGES "node_modules"

enum { CLOCK_TICK_US = 10 * 1000 }; /* the coarsest that the kernel stamps files with */

typedef struct {
    int64_t changed_us;
    int64_t size;
    ino_t inode;
} Stamp;

/* Packages are many, and are replaced whole, so each one's folder stands for its files. */
static bool is_package(const FTSENT *entry)
{
    if (entry->fts_level < 2 || entry->fts_name[0] == '@')
        return false;
    const FTSENT *above = entry->fts_parent;
    return g_str_equal((above->fts_name[0] == '@' ? above->fts_parent : above)->fts_name, PACKAGES);
}

static bool matters(const Language *language, const char *name)
{
    return path_is_named(name, language->inputs) || language_dialect(language, name);
}

/* Returns when the file last changed. */
static int64_t add_stamp(Survey *survey, const FTSENT *entry)
{
    struct stat status;
    if (lstat(entry->fts_path, &status) != 0)
        return 0;
    const Stamp stamp = { status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000,
                          status.st_size, status.st_ino };
    g_hash_table_insert(survey->stamps, g_strdup(entry->fts_path + strlen("./")),
                        g_memdup2(&stamp, sizeof stamp));
    return stamp.changed_us;
}

Survey *survey_take(const Language *language)
{
    Survey *survey = g_new0(Survey, 1);
    survey->stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int64_t newest = 0;
    FTS *walk = fts_open((char *[]){ ".", NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry = NULL; walk && (entry = fts_read(walk));) {
        bool is_folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        if (is_folder && (is_package(entry) || g_str_equal(entry->fts_name, ".git")))
            fts_set(walk, entry, FTS_SKIP);
        if (!is_package(entry) && (is_folder || !matters(language, entry->fts_name)))
            continue;
        int64_t changed = add_stamp(survey, entry);
        newest = MAX(newest, changed);
    }
    if (walk)
        fts_close(walk);

    /* A second write within the same tick would leave the stamp as it is. */
    if (ABS(g_get_real_time() - newest) < 2 * (int64_t)CLOCK_TICK_US)
        g_usleep(CLOCK_TICK_US);
    return survey;
}

void survey_free(Survey *survey)
{
    g_hash_table_unref(survey->stamps);
    g_free(survey);
}

static gboolean is_named(void *path, void *stamp G_GNUC_UNUSED, void *pattern)
{
    return path_is_named(path, pattern);
}

bool survey_has(const Survey *survey, const char *pattern)
{
    return g_hash_table_find(survey->stamps, is_named, (void *)pattern) != NULL;
}

GPtrArray *survey_compare(const Survey *before, const Survey *after)
{
    if (g_hash_table_size(before->stamps) != g_hash_table_size(after->stamps))
        return NULL;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    GHashTableIter files;
    g_hash_table_iter_init(&files, after->stamps);
    for (void *path = NULL, *stamp = NULL; g_hash_table_iter_next(&files, &path, &stamp);) {
        const Stamp *old = g_hash_table_lookup(before->stamps, path);
        if (!old)
            return NULL;
        if (memcmp(old, stamp, sizeof *old) != 0)
            g_ptr_array_add(changed, path);
    }
    return g_steal_pointer(&changed);
}
