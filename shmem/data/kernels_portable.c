// The compiler lowers these vectors to whatever every CPU of the architecture has.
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
static void copy(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

const struct shmwin_kernels shmwin_kernels_portable = {"portable", usable, copy, copy, {REDUCERS}};
