#include "shmem/data/kernels.h"

const struct shmwin_kernels *const shmwin_kernel_sets[] = {
#if defined(__x86_64__)
    &shmwin_kernels_avx512,
    &shmwin_kernels_avx2,
#elif defined(__aarch64__)
    &shmwin_kernels_neon,
#endif
    &shmwin_kernels_portable,
    NULL,
};

const struct shmwin_kernels *shmwin_kernels = &shmwin_kernels_portable;
bool shmwin_paces_crowded_copies;

__attribute__((constructor)) static void choose_kernels(void)
{
    const struct shmwin_kernels *const *set = shmwin_kernel_sets;
    while (set[1] && !set[0]->usable())
        set++;
    shmwin_kernels = *set;
#if defined(__x86_64__)
    __builtin_cpu_init();
    shmwin_paces_crowded_copies = __builtin_cpu_is("amd");
#endif
}
