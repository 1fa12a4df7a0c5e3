/* patience.h - How much of a sandbox's answer its caller puts up with.
 *
 * A backend's host may freeze or be taken over, so each request allows only what it has asked for.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t ms;
    size_t bytes;
} Patience;
