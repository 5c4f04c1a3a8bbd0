// Where a process's memory lies in a shared file, and how a peer maps it.
#pragma once

#include "shmem/base.h"
#include "shmem/memory/segment.h"

// The part of a region that peers can map. It is plain data, for any process to read. It is all
// zeros, and called private, if peers can map none of the region.
struct shmwin_file_range {
    struct shmwin_handle file;
    uint64_t offset;      // of `start` in the file
    uintptr_t start, end; // the owner's addresses
};

static inline bool shmwin_range_is_private(const struct shmwin_file_range *file_range)
{
    return file_range->start == file_range->end;
}

// The file range of memory inside a mapped segment, or a private one. Only processes that have the
// segment mapped can view it, since its descriptors are closed.
struct shmwin_file_range shmwin_range_in_segment(const void *base, size_t bytes);

// The same without a search, for a caller who holds the segment.
struct shmwin_file_range shmwin_segment_range(const struct shmwin_segment *segment,
                                              const void *base, size_t bytes);

// A file range, mapped in this process.
struct shmwin_view {
    char *at; // the local address of `start`; NULL if the view is closed
    struct shmwin_segment *segment;
    struct shmwin_extent *extent;
};

// Keeps the mappings of views that come and go, as those of a dynamic window do. Zeroed, it is
// empty.
struct shmwin_view_keeper {
    struct shmwin_extent **extents;
    size_t count;
};

// Returns false, and a closed view, if the file range is private or out of this process's reach.
// Under an address-space limit, views take only a small part of it. Views of one file share
// a few mappings, each of which goes with its last view or keeper. `keeper` may be NULL.
// Thread-safe.
bool shmwin_view_open(const struct shmwin_file_range *file_range, struct shmwin_view_keeper *keeper,
                      struct shmwin_view *view);

// Does nothing to a closed or zeroed view.
void shmwin_view_close(struct shmwin_view *view);

void shmwin_view_keeper_clear(struct shmwin_view_keeper *keeper);
