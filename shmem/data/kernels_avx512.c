// The kernel set for x86-64 CPUs with AVX-512.
#include <immintrin.h>

#include "shmem/data/kernels.h"

#define WIDTH 64
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq")))
#define NARROWER shmwin_kernels_avx2.reduce

#include "shmem/data/vector.h"

TARGET SHMWIN_INLINE void stream_store(uintptr_t to, vector value)
{
    _mm512_stream_si512((void *)to, (__m512i)value);
}

SHMWIN_INLINE void stream_fence(void)
{
    _mm_sfence();
}

#include "shmem/data/vector_copy.h"
#include "shmem/data/vector_reduce.h"

static bool usable(void)
{
    return shmwin_kernels_avx2.usable() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
}

const struct shmwin_kernels shmwin_kernels_avx512 = {"AVX-512", usable, copy_cached, copy_streaming,
                                                     REDUCERS};
