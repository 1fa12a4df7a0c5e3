/* locks.c - Shows ThreadSanitizer the order that GLib's locks make.
 *
 * GMutex and GCond are bare futexes, which it cannot see. GLib's queues, thread pools, main loop
 * and caches are built on those two, so they need nothing more. GThread, GRWLock and GRecMutex are
 * POSIX threads, which it knows.
 */
#include "tests/threads/containers.h"
#include "tests/threads/wrap.h"

#include <sanitizer/tsan_interface.h>

WRAP(g_mutex_lock);
void WRAPPER(g_mutex_lock)(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    REAL(g_mutex_lock)(mutex);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

WRAP(g_mutex_trylock);
gboolean WRAPPER(g_mutex_trylock)(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, __tsan_mutex_try_lock);
    gboolean locked = REAL(g_mutex_trylock)(mutex);
    unsigned outcome = locked ? 0 : __tsan_mutex_try_lock_failed;
    __tsan_mutex_post_lock(mutex, __tsan_mutex_try_lock | outcome, 0);
    return locked;
}

WRAP(g_mutex_unlock);
void WRAPPER(g_mutex_unlock)(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    REAL(g_mutex_unlock)(mutex);
    __tsan_mutex_post_unlock(mutex, 0);
}

WRAP(g_mutex_clear);
void WRAPPER(g_mutex_clear)(GMutex *mutex)
{
    __tsan_mutex_destroy(mutex, 0);
    REAL(g_mutex_clear)(mutex);
}

/* A wait unlocks and locks by calls within one file, which the linker does not catch. */
static void before_wait(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

static void after_wait(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

WRAP(g_cond_wait);
void WRAPPER(g_cond_wait)(GCond *cond, GMutex *mutex)
{
    before_wait(mutex);
    REAL(g_cond_wait)(cond, mutex);
    after_wait(mutex);
}

WRAP(g_cond_wait_until);
gboolean WRAPPER(g_cond_wait_until)(GCond *cond, GMutex *mutex, gint64 end_time)
{
    before_wait(mutex);
    gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
    after_wait(mutex);
    return signalled;
}

/* A signal makes no order, but must not come when the waiter may have freed the condition. */

WRAP(g_cond_signal);
void WRAPPER(g_cond_signal)(GCond *cond)
{
    REAL(g_cond_signal)(note_read(cond));
}

WRAP(g_cond_broadcast);
void WRAPPER(g_cond_broadcast)(GCond *cond)
{
    REAL(g_cond_broadcast)(note_read(cond));
}

WRAP(g_cond_clear);
void WRAPPER(g_cond_clear)(GCond *cond)
{
    REAL(g_cond_clear)(note_write(cond, sizeof *cond));
}

/* A GRWLock makes its POSIX lock when first used, and publishes that by an atomic. So these two
 * leave out what they read and write, and keep the order that they make. */

void __tsan_ignore_thread_begin(void);
void __tsan_ignore_thread_end(void);

WRAP(g_rw_lock_reader_lock);
void WRAPPER(g_rw_lock_reader_lock)(GRWLock *lock)
{
    __tsan_ignore_thread_begin();
    REAL(g_rw_lock_reader_lock)(lock);
    __tsan_ignore_thread_end();
}

WRAP(g_rw_lock_writer_lock);
void WRAPPER(g_rw_lock_writer_lock)(GRWLock *lock)
{
    __tsan_ignore_thread_begin();
    REAL(g_rw_lock_writer_lock)(lock);
    __tsan_ignore_thread_end();
}

/* Those who come after an initialisation take no lock. They read a flag that GLib has set. */

WRAP(g_once_init_leave);
void WRAPPER(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

typedef struct {
    GOnce *once;
    GThreadFunc run;
    void *data;
} Initialiser;

static void *initialise(void *data)
{
    const Initialiser *initialiser = data;
    void *result = initialiser->run(initialiser->data);
    __tsan_release((void *)&initialiser->once->status);
    return result;
}

WRAP(g_once_impl);
void *WRAPPER(g_once_impl)(GOnce *once, GThreadFunc run, void *data)
{
    return REAL(g_once_impl)(once, initialise, &(Initialiser){ once, run, data });
}
