// Makes the memory of a created window or an attached region mappable by peers, where it can be.
#pragma once

#include "shmem/share/file_range.h"

// From osc_init and osc_finalize. They also start and stop the pool.
void shmwin_export_start(void);
void shmwin_export_stop(void);

// Where these bytes lie in a shared file, if they come from the pool or lie in a window. Otherwise
// the file range is private.
struct shmwin_file_range shmwin_export_find(const void *base, size_t bytes);

// Returns the part of a region that peers can map: all of it if it comes from the pool or lies
// in another window; else, with `may_remap`, its whole pages if they can be moved; else nothing.
// Without `may_remap` it makes no system call and no allocation. Thread-safe.
struct shmwin_file_range shmwin_export_open(const void *base, size_t bytes, bool may_remap);

// Once for each file range that shmwin_export_open returned, when no peer uses it any more.
void shmwin_export_close(const struct shmwin_file_range *file_range);
