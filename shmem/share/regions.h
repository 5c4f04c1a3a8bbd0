// The regions that one process has attached to a dynamic window. Their table lies in shared memory.
// The owner's threads change it; any process reads it without a lock and without writing.
#pragma once

#include <stdatomic.h>

#include "shmem/share/file_range.h"
#include "shmem/share/id_pool.h"

#define SHMWIN_REGIONS_MOST (UINT32_C(1) << 24)

struct shmwin_region {
    uintptr_t base;
    size_t bytes; // base + bytes must not wrap
    struct shmwin_file_range file_range;
};

// The head of a table. Zeroed memory is an empty table, and only the pages in use are touched.
struct shmwin_region_table {
    alignas(SHMWIN_LINE) _Atomic uint64_t detaches;
    alignas(SHMWIN_LINE) _Atomic uint64_t edits; // odd while the tree is being changed
    _Atomic uint32_t root;
    _Atomic uint32_t empty_root; // regions of size 0, which may lie anywhere, have their own tree
};

// The owner's private side of a table.
struct shmwin_regions {
    struct shmwin_region_table *table;
    struct shmwin_id_pool slots;
    pthread_mutex_t mutex;
};

// The size of a table for `most` regions, at most SHMWIN_REGIONS_MOST: a multiple of SHMWIN_LINE.
size_t shmwin_regions_bytes(size_t most);

// `table` is zeroed, line-aligned memory of that size. Returns 0 or -ENOMEM.
int shmwin_regions_create(struct shmwin_regions *regions, struct shmwin_region_table *table,
                          size_t most);

// Calls `release` on the file range of each region that is still attached.
void shmwin_regions_destroy(struct shmwin_regions *regions,
                            void (*release)(const struct shmwin_file_range *));

// Returns 0, -EEXIST if the region overlaps an attached one, or -ENOSPC if the table is full.
int shmwin_regions_attach(struct shmwin_regions *regions, const struct shmwin_region *region);

// Returns 0 and what was attached at `base`, or -ENOENT. If regions of size 0 share the base with
// another, they go first.
int shmwin_regions_detach(struct shmwin_regions *regions, uintptr_t base,
                          struct shmwin_region *region);

// Copies out the region that holds `address`, in O(log n). Never calls progress.
bool shmwin_regions_find(const struct shmwin_region_table *table, uintptr_t address,
                         struct shmwin_region *region);

// A region that was found after reading the version is attached for as long as the version stays.
static inline uint64_t shmwin_regions_version(const struct shmwin_region_table *table)
{
    // Pairs with the release in shmwin_regions_detach.
    return atomic_load_explicit(&table->detaches, memory_order_acquire);
}
