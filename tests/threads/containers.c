#include "tests/threads/containers.h"

/* What the compiler calls for an access. No header declares them. */
void __tsan_read_range(const void *address, size_t size);
void __tsan_write_range(void *address, size_t size);

void *note_read(const void *address)
{
    if (address)
        __tsan_read_range(address, 1);
    return (void *)address;
}

void *note_write(void *address, size_t size)
{
    if (address)
        __tsan_write_range(address, size);
    return address;
}
