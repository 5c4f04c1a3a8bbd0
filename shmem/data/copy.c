#include "shmem/data/copy.h"

#include "shmem/data/kernels.h"

// Below the first size, the C library's straight-line code beats a loop. Above the second, the two
// sides may not fit the L1 cache, and the library knows best which instructions suit the CPU.
enum { LOOP_FROM = 512, LOOP_UP_TO = 16 << 10 };

static bool overlap(const void *a, const void *b, size_t bytes)
{
    return (uintptr_t)a - (uintptr_t)b < bytes || (uintptr_t)b - (uintptr_t)a < bytes;
}

void shmwin_copy_long(void *to, const void *from, size_t bytes)
{
    if (bytes < LOOP_FROM || bytes > LOOP_UP_TO || overlap(to, from, bytes))
        memmove(to, from, bytes);
    else
        shmwin_kernels->copy((uintptr_t)to, 0, (uintptr_t)from, 0, bytes, 1);
}

void shmwin_copy_streaming(void *to, const void *from, size_t bytes)
{
    if (bytes < LOOP_FROM)
        memmove(to, from, bytes);
    else
        shmwin_kernels->stream((uintptr_t)to, 0, (uintptr_t)from, 0, bytes, 1);
}
