#include <arm_neon.h>

#include "shmem/data/kernels.h"

#define WIDTH 16
#define TARGET
#define NARROWER shmwin_scalar_reducers

SHMWIN_INLINE void stream_line(char *to, const char *from)
{
    for (size_t at = 0; at < SHMWIN_LINE; at += 2 * WIDTH) {
        const uint8_t *pair = (const uint8_t *)from + at;
        __asm__ volatile("stnp %q0, %q1, [%2]"
                         :
                         : "w"(vld1q_u8(pair)), "w"(vld1q_u8(pair + WIDTH)), "r"(to + at)
                         : "memory");
    }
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

const struct shmwin_kernels shmwin_kernels_neon = {
    "NEON", usable, copy_cached, copy_streaming, {REDUCERS}};
