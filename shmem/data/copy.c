#include "shmem/data/copy.h"

#include "shmem/data/kernels.h"
#include "shmem/memory/machine.h"

enum {
    // Below this the C library's straight-line code beats a loop.
    LOOP_FROM = 512,
    // No machine is worth streaming less on, so shorter copies need not wait for its probe.
    STREAM_FROM = 1 << 20,
    // In shorter blocks, too many lines are ragged ends that have to be fetched anyway.
    STREAM_BLOCKS_FROM = 4096,
};

// Once the two sides together overflow the last cache, fetching the destination is wasted work.
SHMWIN_NOINLINE static void copy_large(uintptr_t to, ptrdiff_t to_stride, uintptr_t from,
                                       ptrdiff_t from_stride, size_t size, size_t count)
{
    bool overflows = size * count >= shmwin_machine()->last_cache_bytes / 2;
    (overflows ? shmwin_kernels->stream : shmwin_kernels->copy)(to, to_stride, from, from_stride,
                                                                size, count);
}

void shmwin_copy_strided(uintptr_t to, ptrdiff_t to_stride, uintptr_t from, ptrdiff_t from_stride,
                         size_t size, size_t count)
{
    if (size >= STREAM_BLOCKS_FROM && size * count >= STREAM_FROM)
        copy_large(to, to_stride, from, from_stride, size, count);
    else
        shmwin_kernels->copy(to, to_stride, from, from_stride, size, count);
}

static bool overlap(const void *a, const void *b, size_t bytes)
{
    return (uintptr_t)a - (uintptr_t)b < bytes || (uintptr_t)b - (uintptr_t)a < bytes;
}

void shmwin_copy_long(void *to, const void *from, size_t bytes)
{
    if (bytes < LOOP_FROM || overlap(to, from, bytes))
        memmove(to, from, bytes);
    else
        shmwin_copy_strided((uintptr_t)to, 0, (uintptr_t)from, 0, bytes, 1);
}
