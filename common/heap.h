/* heap.h - When a service gives freed memory back to the system. */
#pragma once

/* Call once, before starting any thread. The rest is done on the main loop. */
void heap_tune(void);
