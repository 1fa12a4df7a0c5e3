#include "services/sandbox/inside/usage.h"

#include "common/sandbox/sandbox.h"
#include "services/sandbox/inside/init.h"

#include <sys/statvfs.h>

enum { KIB = 1024, BYTES_PER_INODE = 1024 };

/* NULL if the process has gone, or forbids it. */
static char *read_proc(const char *pid, const char *name)
{
    g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* A label starts with a line break, which the kernel escapes in a process's name. */
static int64_t field(const char *text, const char *label)
{
    const char *line = strstr(text, label);
    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) : 0;
}

static void add_process(Usage *usage, const char *pid, bool exact)
{
    g_autofree char *status = read_proc(pid, "status");
    if (!status)
        return;
    g_autofree char *shares = exact ? read_proc(pid, "smaps_rollup") : NULL;
    int64_t kib = shares ? field(shares, "\nPss_Anon:") + field(shares, "\nPss_Shmem:") +
                               field(shares, "\nSwapPss:")
                         : field(status, "\nRssAnon:") + field(status, "\nRssShmem:") +
                               field(status, "\nVmSwap:");
    usage->memory += (kib + field(status, "\nVmPTE:")) * KIB;
    usage->tasks += field(status, "\nThreads:");
}

static int64_t bytes_held(const char *path)
{
    struct statvfs space;
    if (statvfs(path, &space) < 0)
        return 0;
    return (int64_t)((space.f_blocks - space.f_bfree) * space.f_frsize +
                     (space.f_files - space.f_ffree) * BYTES_PER_INODE);
}

Usage usage_measure(bool exact)
{
    Usage usage = { .memory = bytes_held(INIT_TMP) + bytes_held(INIT_SHM) };
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name = NULL; proc && (name = g_dir_read_name(proc));)
        if (g_ascii_isdigit(*name) && !g_str_equal(name, "1"))
            add_process(&usage, name, exact);
    return usage;
}

int64_t usage_free_disk(void)
{
    struct statvfs space;
    return statvfs(SANDBOX_FOLDER, &space) == 0 ? (int64_t)(space.f_bavail * space.f_frsize) : 0;
}
