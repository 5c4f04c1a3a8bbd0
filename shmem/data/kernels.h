// The vector kernels, in one set for each instruction set, and the choice among them.
#ifndef SHMWIN_DATA_KERNELS_H
#define SHMWIN_DATA_KERNELS_H

#include "shmem/data/reduce.h"

// The two sides do not overlap, and `bytes` is at least a cache line.
typedef void shmwin_copier(char *to, const char *from, size_t bytes);

struct shmwin_kernels {
    const char *name;
    bool (*usable)(void);
    shmwin_copier *copy;
    shmwin_copier *stream; // around the caches, and followed by a store fence
    shmwin_reducer *reduce[SHMWIN_TYPES][SHMWIN_OPS]; // NULL where only scalar code serves
};

// Best first, ended by NULL. The last set runs on every CPU.
extern const struct shmwin_kernels *const shmwin_kernel_sets[];

// The first usable set, chosen when the library is loaded.
extern const struct shmwin_kernels *shmwin_kernels;

#endif
