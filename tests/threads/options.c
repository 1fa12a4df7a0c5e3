/* options.c - What holds for every program that is built under ThreadSanitizer. */
#include <stdlib.h>

/* By default, a write to any socket counts as coming before every later read of any socket, which
 * in a server hides most races. Threads outlive main() by design, so none is a leak and there is
 * nothing to wait for. */
const char *__tsan_default_options(void)
{
    return "io_sync=0 report_thread_leaks=0 atexit_sleep_ms=0 second_deadlock_stack=1";
}

/* GLib's own allocator passes blocks between threads unseen. This runs before GLib's constructor.
 */
__attribute__((constructor(101))) static void use_malloc(void)
{
    setenv("G_SLICE", "always-malloc", 1);
}
