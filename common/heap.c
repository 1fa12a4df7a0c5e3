#include "common/heap.h"

#include "common/api/request.h"

#include <malloc.h>
#include <time.h>

enum {
    LOOK_EVERY_SECONDS = 3,
    LULL_CPU = CLOCKS_PER_SEC / 30, /* between two looks: about 1% of a core */
    WORTH_CPU = CLOCKS_PER_SEC / 10,
};

/* Each of malloc's arenas, of which there are eight to a core, keeps what its busiest moment took.
 * Their sum would creep up for days. So after work, the first lull gives back every free page. */
static gboolean trim_in_lull(void *data G_GNUC_UNUSED)
{
    static clock_t at_last_look;
    static clock_t at_last_trim;
    const clock_t spent = clock();
    if (spent - at_last_look < LULL_CPU && spent - at_last_trim > WORTH_CPU) {
        malloc_trim(0);
        at_last_trim = clock();
    }
    at_last_look = spent;
    return G_SOURCE_CONTINUE;
}

/* By default, the heap gives back what a page of records took and faults it in for the next, which
 * also interrupts every other thread. Larger blocks are still returned at once. */
static void keep_small_blocks(void)
{
    mallopt(M_MMAP_THRESHOLD, MIB);
    mallopt(M_TRIM_THRESHOLD, MIB);
}

void heap_tune(void)
{
    keep_small_blocks();
    g_timeout_add_seconds(LOOK_EVERY_SECONDS, trim_in_lull, NULL);
}
