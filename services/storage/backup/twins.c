#include "services/storage/backup/twins.h"

#include <stdint.h>

enum {
    MAX_BYTES = 32 << 20,
    OVERHEAD_BYTES = 128,
    MAX_COPIES = 8,
    MAX_LINKS = 30000, /* fewer than the disk that it is restored to will allow */
};

typedef struct {
    int n_links;
    char name[];
} Saved;

/* The size and time tell it from a later file with the same inode. */
static char *key_of(const struct stat *file)
{
    return g_strdup_printf("%jx %jx %jx %jx %lx", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino,
                           (uintmax_t)file->st_size, (uintmax_t)file->st_mtim.tv_sec,
                           file->st_mtim.tv_nsec);
}

Twins twins_new(void)
{
    return (Twins){ .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
}

void twins_forget(Twins *twins)
{
    g_hash_table_remove_all(twins->files);
    twins->bytes = 0;
}

void twins_clear(Twins *twins)
{
    g_hash_table_unref(twins->files);
}

bool twins_remember(Twins *twins, const struct stat *file, const char *name)
{
    if (file->st_nlink < 2 || twins->bytes >= MAX_BYTES)
        return false;
    size_t size = strlen(name) + 1;
    Saved *saved = g_malloc0(sizeof *saved + size);
    memcpy(saved->name, name, size);
    g_hash_table_insert(twins->files, key_of(file), saved);
    twins->bytes += size + OVERHEAD_BYTES;
    return true;
}

const char *twins_find(Twins *twins, const struct stat *file)
{
    g_autofree char *key = file->st_nlink > 1 ? key_of(file) : NULL;
    Saved *saved = key ? g_hash_table_lookup(twins->files, key) : NULL;
    return saved && ++saved->n_links < MAX_LINKS ? saved->name : NULL;
}

bool twins_can_afford(const Twins *twins, const struct stat *file)
{
    return twins->bytes < MAX_BYTES || file->st_nlink <= MAX_COPIES;
}
