// Makes ordinary memory mappable by peers, by moving its pages to a shared file at the same
// addresses. Other threads may read it meanwhile, but what a thread, a device or another process
// writes to it during either move may be lost. Thread-safe.
#pragma once

#include "shmem/share/file_range.h"

// Each remapped region splits a mapping in three, and Linux limits the mappings of a process.
enum { SHMWIN_REMAP_MOST = 1024 };

// Moves the whole pages inside the region to the file, and returns their file range. The result is
// private, and nothing has changed, if there are no whole pages, if they are not all private
// anonymous memory outside any stack, or if a limit is in the way. Pages that were never touched
// stay so. Regions may overlap.
//
// `is_alone` says that no other thread reads the region. Only then, or if its first page is zero,
// do the pages come back as part of their old mapping: see parking.h.
struct shmwin_file_range shmwin_remap_open(const void *base, size_t bytes, bool is_alone);

// Whether an open file range came from shmwin_remap_open.
bool shmwin_remap_made(const struct shmwin_file_range *file_range);

// Makes the pages private again, except those that another open file range covers. Without
// `moves_back` they stay in the file, where they work as before. Does nothing for a file range that
// did not come from shmwin_remap_open.
void shmwin_remap_close(const struct shmwin_file_range *file_range, bool moves_back);

// Closes the file's descriptor if no file range is open.
void shmwin_remap_trim(void);
