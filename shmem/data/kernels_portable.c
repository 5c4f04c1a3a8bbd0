// The kernel set that runs on any CPU. The compiler lowers its vectors to whatever every CPU of the
// architecture has.
#include <string.h>

#include "shmem/data/kernels.h"

#define WIDTH 16
#define TARGET
#define NARROWER shmwin_scalar_reducers

#include "shmem/data/vector_reduce.h"

static bool usable(void)
{
    return true;
}

// The C library knows when and how to stream on such a CPU.
static void copy(uintptr_t to, ptrdiff_t to_stride, uintptr_t from, ptrdiff_t from_stride,
                 size_t size, size_t count)
{
    for (; count; count--, to += (size_t)to_stride, from += (size_t)from_stride)
        memmove((void *)to, (const void *)from, size);
}

const struct shmwin_kernels shmwin_kernels_portable = {"portable", usable, copy, copy, REDUCERS};
