#include "shmem/data/copy.h"

#include "shmem/data/kernels.h"
#include "shmem/memory/machine.h"

enum {
    // Below this the C library's straight-line code beats a loop.
    LOOP_FROM = 512,
    // No machine is worth streaming less on, so shorter copies need not wait for its probe.
    STREAM_FROM = 1 << 20,
};

// Once the two sides together overflow the last cache, fetching the destination is wasted work.
static bool overflows_caches(size_t bytes)
{
    return bytes >= STREAM_FROM && bytes >= shmwin_machine()->last_cache_bytes / 2;
}

static bool overlap(const void *a, const void *b, size_t bytes)
{
    return (uintptr_t)a - (uintptr_t)b < bytes || (uintptr_t)b - (uintptr_t)a < bytes;
}

void shmwin_copy_long(void *to, const void *from, size_t bytes)
{
    if (bytes < LOOP_FROM || overlap(to, from, bytes))
        memmove(to, from, bytes);
    else if (overflows_caches(bytes))
        shmwin_kernels->stream(to, from, bytes);
    else
        shmwin_kernels->copy(to, from, bytes);
}
