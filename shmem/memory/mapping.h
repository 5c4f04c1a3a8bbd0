// What Linux says about this process's address space.
#pragma once

#include "shmem/base.h"

// An entry of /proc/self/maps.
struct shmwin_mapping {
    uintptr_t start, end;
    uint64_t offset, device, inode;
    size_t number; // counted from 1
    int protection;
    bool is_shared;
    bool is_anonymous; // and not one of Linux's own, such as [stack]
};

// Calls `visit` in the order of addresses until it returns false. False if Linux does not tell.
// It allocates nothing, so it serves a forked child whose heap is still shared with its parent.
bool shmwin_mappings_visit(bool (*visit)(const struct shmwin_mapping *mapping, void *context),
                           void *context);

size_t shmwin_mappings_count(void);

// Whether it is a shared mapping of the file `fd`.
bool shmwin_mapping_is_of(const struct shmwin_mapping *mapping, int fd);

enum shmwin_mapping_kind {
    SHMWIN_MAPPING_PLAIN,   // private, anonymous, writable and no stack: the heap and its like
    SHMWIN_MAPPING_BACKING, // shared, from the given file, at offsets that equal its addresses
    SHMWIN_MAPPING_NONE,
    SHMWIN_MAPPING_OTHER, // also if Linux does not tell
};

// Tells what is at `address`, and gives the mapping or the gap that it is in. `backing` is a
// descriptor. Takes time in proportion to the number of mappings.
enum shmwin_mapping_kind shmwin_mapping_at(uintptr_t address, int backing,
                                           struct shmwin_mapping *found);

// Calls `visit` for runs of the pages from `start` to `end` that hold data, in memory or in swap.
// Returns false as soon as `visit` does, or if Linux does not tell.
bool shmwin_mapping_visit_used(uintptr_t start, uintptr_t end,
                               bool (*visit)(uintptr_t start, uintptr_t end));

// As mremap, by the system call: UCX before 1.14 hooks the function and drops `to`.
void *shmwin_mremap(void *from, size_t bytes, size_t new_bytes, int flags, void *to);
