// The vector kernels, in one set for each instruction set, and the choice among them.
#ifndef SHMWIN_DATA_KERNELS_H
#define SHMWIN_DATA_KERNELS_H

#include "shmem/data/reduce.h"

// The two sides do not overlap, and `bytes` is at least a cache line.
typedef void shmwin_copier(char *to, const char *from, size_t bytes);

typedef shmwin_reducer *const shmwin_reducers[SHMWIN_TYPES][SHMWIN_OPS];

struct shmwin_kernels {
    const char *name;
    bool (*usable)(void);
    shmwin_copier *copy;
    shmwin_copier *stream;  // around the caches, and followed by a store fence
    shmwin_reducers reduce; // NULL where only scalar code serves
};

extern const struct shmwin_kernels shmwin_kernels_avx512, shmwin_kernels_avx2, shmwin_kernels_neon,
    shmwin_kernels_portable;
extern shmwin_reducers shmwin_scalar_reducers;

// Best first, ended by NULL. The last set runs on every CPU.
extern const struct shmwin_kernels *const shmwin_kernel_sets[];

// The first usable set, chosen when the library is loaded.
extern const struct shmwin_kernels *shmwin_kernels;

#endif
