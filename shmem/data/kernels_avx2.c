// The kernel set for x86-64 CPUs with AVX2.
#include <immintrin.h>

#include "shmem/data/kernels.h"

#define WIDTH 32
#define TARGET __attribute__((target("avx2")))
#define NARROWER shmwin_kernels_portable.reduce

#include "shmem/data/vector.h"

TARGET SHMWIN_INLINE void stream_store(uintptr_t to, vector value)
{
    _mm256_stream_si256((void *)to, (__m256i)value);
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

const struct shmwin_kernels shmwin_kernels_avx2 = {"AVX2", usable, copy_cached, copy_streaming,
                                                   REDUCERS};
