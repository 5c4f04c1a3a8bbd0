// The kernel set for AArch64.
#include <arm_neon.h>

#include "shmem/data/kernels.h"

#define WIDTH 16
#define TARGET
#define NARROWER shmwin_scalar_reducers

#include "shmem/data/vector.h"

SHMWIN_INLINE void stream_store(uintptr_t to, vector value)
{
    uint8x16_t bytes = (uint8x16_t)value;
    __asm__("stnp %d1, %d2, %0"
            : "=Q"(*(vector *)to)
            : "w"(vget_low_u8(bytes)), "w"(vget_high_u8(bytes)));
}

// The barriers that order ordinary stores order STNP as well.
SHMWIN_INLINE void stream_fence(void)
{
}

#include "shmem/data/vector_copy.h"
#include "shmem/data/vector_reduce.h"

// Every AArch64 CPU that runs Linux has NEON.
static bool usable(void)
{
    return true;
}

const struct shmwin_kernels shmwin_kernels_neon = {"NEON", usable, copy_cached, copy_streaming,
                                                   REDUCERS};
