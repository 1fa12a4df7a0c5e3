#include "services/sandbox/inside/usage.h"

#include "common/sandbox/sandbox.h"
#include "services/sandbox/inside/init.h"

#include <sys/resource.h>
#include <sys/statvfs.h>

enum { KIB = 1024, BYTES_PER_INODE = 1024, BYTES_PER_BLOCK = 512 };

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

/* Where /proc tells of a process's memory, which is not under its first thread once that ends. */
static char *find_living_thread(const char *pid)
{
    g_autofree char *path = g_build_filename("/proc", pid, "task", NULL);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; threads && (name = g_dir_read_name(threads));)
        if (!g_str_equal(name, pid))
            return g_strdup(name);
    return NULL;
}

static void add_process(Usage *usage, const char *pid, bool exact)
{
    g_autofree char *status = read_proc(pid, "status");
    g_autofree char *thread =
        status && !strstr(status, "\nRssAnon:") ? find_living_thread(pid) : NULL;
    if (thread) {
        g_free(status);
        status = read_proc(thread, "status");
    }
    if (!status)
        return;
    g_autofree char *shares = exact ? read_proc(thread ? thread : pid, "smaps_rollup") : NULL;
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

static const char *next_process(GDir *proc)
{
    for (const char *name = NULL; proc && (name = g_dir_read_name(proc));)
        if (g_ascii_isdigit(*name) && !g_str_equal(name, "1"))
            return name;
    return NULL;
}

Usage usage_measure(bool exact)
{
    Usage usage = { .memory = bytes_held(INIT_TMP) + bytes_held(INIT_SHM) };
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *pid = next_process(proc); pid; pid = next_process(proc))
        add_process(&usage, pid, exact);
    return usage;
}

/* The kernel adds an ended process's count to that of its parent. */
int64_t usage_written(void)
{
    struct rusage orphans;
    getrusage(RUSAGE_CHILDREN, &orphans);
    int64_t bytes = (int64_t)orphans.ru_oublock * BYTES_PER_BLOCK;

    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *pid = next_process(proc); pid; pid = next_process(proc)) {
        g_autofree char *io = read_proc(pid, "io");
        bytes += io ? field(io, "\nwrite_bytes:") : 0;
    }
    return bytes;
}

FreeDisk usage_free_disk(void)
{
    struct statvfs space = { 0 };
    statvfs(SANDBOX_FOLDER, &space);
    return (FreeDisk){ (int64_t)(space.f_bavail * space.f_frsize), (int64_t)space.f_favail };
}
