// The vector kernels, in one set for each instruction set, and the choice among them.
#pragma once

#include "shmem/data/element.h"

// Combines `count` blocks of the origin into as many of the target. A block is `size` bytes of
// packed elements (see combine.h), at any alignment.
typedef void shmwin_reducer(uintptr_t target, ptrdiff_t target_stride, uintptr_t origin,
                            ptrdiff_t origin_stride, size_t size, size_t count);

// Sets `to`, which may be `first`, to the combination of `first` and `second`, in one pass. `size`
// is a multiple of a cache line, and not 0.
typedef void shmwin_combiner(uintptr_t to, uintptr_t first, uintptr_t second, size_t size);

// Copies `count` blocks of `size` bytes, at least a cache line. Overlap gives undefined values.
typedef void shmwin_copier(uintptr_t to, ptrdiff_t to_stride, uintptr_t from, ptrdiff_t from_stride,
                           size_t size, size_t count);

typedef shmwin_reducer *const shmwin_reducers[SHMWIN_TYPES][SHMWIN_OPS];

struct shmwin_kernels {
    const char *name;
    bool (*usable)(void);
    shmwin_copier *copy;
    shmwin_copier *stream;  // around the caches, and followed by a store fence
    shmwin_reducers reduce; // NULL where only scalar code serves
    shmwin_combiner *const combine[SHMWIN_TYPES][SHMWIN_OPS]; // likewise
};

extern const struct shmwin_kernels shmwin_kernels_avx512, shmwin_kernels_avx2, shmwin_kernels_neon,
    shmwin_kernels_portable;
extern shmwin_reducers shmwin_scalar_reducers;

// Best first, ended by NULL. The last set runs on every CPU.
extern const struct shmwin_kernels *const shmwin_kernel_sets[];

// The first usable set, chosen when the library is loaded.
extern const struct shmwin_kernels *shmwin_kernels;

// Whether blocks that compete for a few sets of the cache are copied with few misses in flight.
// That is faster on AMD's cores, and takes half as long again on Intel's.
extern bool shmwin_paces_crowded_copies;
