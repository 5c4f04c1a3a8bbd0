// What the kernel says about this process's address space.
#ifndef SHMWIN_SHARE_MAPPING_H
#define SHMWIN_SHARE_MAPPING_H

#include "shmem/base.h"

enum shmwin_mapping_kind {
    SHMWIN_MAPPING_PLAIN,  // private, anonymous, writable and no stack: the heap and its like
    SHMWIN_MAPPING_MIRROR, // shared, from the given file, at offsets that equal its addresses
    SHMWIN_MAPPING_NONE,
    SHMWIN_MAPPING_OTHER, // also if the kernel does not tell, or mappings are running short
};

// Tells what is at `address`, and where that ends. `mirror` is a descriptor. Takes time in
// proportion to the number of mappings.
enum shmwin_mapping_kind shmwin_mapping_at(uintptr_t address, int mirror, uintptr_t *end);

// Calls `visit` for runs of the pages from `start` to `end` that hold data, in memory or in swap.
// Returns false as soon as `visit` does, or if the kernel does not tell.
bool shmwin_mapping_visit_used(uintptr_t start, uintptr_t end,
                               bool (*visit)(uintptr_t start, uintptr_t end));

#endif
