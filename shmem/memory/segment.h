// This process's mappings of shared files: counted, and found by file or by address in O(log n).
// All functions are thread-safe.
#pragma once

#include "shmem/memory/file.h"
#include "shmem/memory/layout.h"

// Each range of huge pages may split a mapping in three, and a process may have only so many.
struct shmwin_huge_ranges {
    size_t count;
    struct shmwin_piece of[8];
};

struct shmwin_segment {
    char *base;
    size_t bytes, alignment;
    uint64_t id;    // of the file's handle; 0 if there is no file
    size_t holders; // guarded by the registry's lock, as is the next
    char *twin;
    struct shmwin_huge_ranges huge;
};

// Maps the first `bytes` (not 0) of a file at a multiple of `alignment` (a power of two, or 0) and
// holds the new segment. The caller may close `fd` at once. Returns 0 or a negative errno.
int shmwin_segment_map(int fd, uint64_t id, size_t bytes, size_t alignment,
                       struct shmwin_segment **segment);

// Zeroed heap memory, aligned to a page, for state that no other process needs. No search finds it.
int shmwin_segment_allocate(size_t bytes, struct shmwin_segment **segment);

// Asks that a first touch in the ranges take a huge page. Call it before the segment is in use.
void shmwin_segment_want_huge(struct shmwin_segment *segment,
                              const struct shmwin_huge_ranges *ranges);

// Both return NULL, or a segment that the caller now holds.
struct shmwin_segment *shmwin_segment_by_id(uint64_t id);
struct shmwin_segment *shmwin_segment_containing(const void *address, size_t bytes);

// A second mapping, which the program cannot have protected since it does not know of it. NULL
// under a limit on address space, which the program may need.
char *shmwin_segment_twin(struct shmwin_segment *segment);

// Keeps the segment out of core dumps. It is meant for sparse bookkeeping, all of which a dump
// would fill in and write out.
void shmwin_segment_hide_from_core(const struct shmwin_segment *segment);

// The last release unmaps. NULL is allowed.
void shmwin_segment_release(struct shmwin_segment *segment);
