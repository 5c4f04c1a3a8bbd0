// Lets pages that were moved to a shared file rejoin their original private mapping when they come
// back.
//
// Linux joins two anonymous mappings only if they were cut from one. Pages that come back in a new
// mapping stay apart for good: two more mappings each time, and a block that mremap refuses. So one
// page of the old mapping is parked elsewhere, and later grows into the one that comes back.
//
// A cap on the number of regions would bound those mappings, but not mend mremap: a realloc of the
// block would copy it, and the program's own mremap would fail.
//
// The caller keeps other threads out of these functions.
#pragma once

#include "shmem/base.h"

// Whether shmwin_park would go unnoticed by a thread that reads the page at `start`.
bool shmwin_park_is_unseen(uintptr_t start);

// Moves the page at `start` to another address, which it returns, or returns NULL. The caller has
// already copied its data. Until the caller maps something at `start`, an access there faults,
// unless the page was all zeros, as which it still reads.
char *shmwin_park(uintptr_t start);

// After shmwin_park, call the first of these if the pages up to `end` were replaced, and the second
// if none was.
void shmwin_park_keep(char *page, uintptr_t start, uintptr_t end);
void shmwin_park_undo(char *page, uintptr_t start);

// Returns zeroed memory that will merge with the old mapping once it is moved to `start`, or NULL
// if no parked page stands for `start`. Lowers `end` to where that answer stops being true.
char *shmwin_unpark(uintptr_t start, uintptr_t *end);

// For a range whose old mapping is gone.
void shmwin_park_forget(uintptr_t start, uintptr_t end);
