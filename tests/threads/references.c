/* references.c - Shows ThreadSanitizer that whoever drops the last reference comes after the rest.
 *
 * The counts are atomic, but inside libraries that were built without it.
 */
#include "tests/threads/containers.h"
#include "tests/threads/wrap.h"

#include <sanitizer/tsan_interface.h>

/* Counts for g_atomic_rc_box, GBytes, GUri, hash tables and arrays. */
WRAP(g_atomic_ref_count_dec);
gboolean WRAPPER(g_atomic_ref_count_dec)(gatomicrefcount *count)
{
    __tsan_release(count);
    gboolean was_last = REAL(g_atomic_ref_count_dec)(count);
    if (was_last)
        __tsan_acquire(count);
    return was_last;
}

static void before_deleting(json_t *json);

static void before_dropping(json_t *json)
{
    size_t count = __atomic_load_n(&json->refcount, __ATOMIC_RELAXED);
    if (count == 1)
        before_deleting(json);
    else if (count != SIZE_MAX) /* true, false and null */
        __tsan_release((void *)&json->refcount);
}

/* Jansson drops a value's members out of sight. */
static void before_deleting(json_t *json)
{
    __tsan_acquire((void *)&json->refcount);
    for (size_t i = 0; i < json_array_size(json); i++)
        before_dropping(json_array_get(json, i));
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        before_dropping(json_object_iter_value(at));
}

WRAP(json_delete);
void WRAPPER(json_delete)(json_t *json)
{
    before_deleting(json);
    REAL(json_delete)(json);
}
