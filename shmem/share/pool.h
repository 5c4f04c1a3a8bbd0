// A heap whose memory peers can map. It costs one descriptor, and a mapping for every 32 MiB at
// most. Pages are committed by their first touch and go back to the system when freed, but for a
// reserve: half of what is in use, and more if the program keeps allocating again what it has
// freed. A forked child gets a private copy. Thread-safe.
#pragma once

#include "shmem/share/file_range.h"

// `alignment` is a power of two; the result starts a cache line in any case. Fresh memory and
// large blocks are zero, as from glibc's malloc. Returns NULL where malloc would, and also if the
// memory cannot be made shareable.
void *shmwin_pool_alloc(size_t bytes, size_t alignment);
void shmwin_pool_free(void *memory);

// Where these bytes lie in the pool's file. The file range is private if they are not the pool's.
struct shmwin_file_range shmwin_pool_range(const void *base, size_t bytes);

// Calls `visit`, which must not use the pool, with each allocation and its usable size.
void shmwin_pool_visit(void (*visit)(void *memory, size_t bytes));

// Gives back all free pages, and the descriptor if nothing is allocated.
void shmwin_pool_trim(void);
