#include <immintrin.h>

#include "shmem/data/kernels.h"

#define WIDTH 32
#define TARGET __attribute__((target("avx2")))
#define NARROWER shmwin_kernels_portable.reduce

TARGET SHMWIN_INLINE void stream_line(char *to, const char *from)
{
    for (size_t at = 0; at < SHMWIN_LINE; at += WIDTH)
        _mm256_stream_si256((void *)(to + at), _mm256_loadu_si256((const void *)(from + at)));
}

SHMWIN_INLINE void stream_fence(void)
{
    _mm_sfence();
}

#include "shmem/data/vector_copy.h"
#include "shmem/data/vector_reduce.h"

static bool usable(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2");
}

const struct shmwin_kernels shmwin_kernels_avx2 = {
    "AVX2", usable, copy_cached, copy_streaming, {REDUCERS}};
