// Keeps the identity of a private mapping while a file replaces some of its pages.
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

// Takes the page at `start`, whose data is safe elsewhere, and returns where it is now, or NULL.
// Until the caller replaces it, touching it faults, unless it was zero and so stays.
char *shmwin_park(uintptr_t start);

// One of these follows: the pages up to `end` were replaced, or none was.
void shmwin_park_keep(char *page, uintptr_t start, uintptr_t end);
void shmwin_park_undo(char *page, uintptr_t start);

// Zeroed memory that will join the old mapping if it is moved to `start`, or NULL. `end` is lowered
// to the first page for which the answer differs.
char *shmwin_unpark(uintptr_t start, uintptr_t *end);

// For a range whose old mapping is gone.
void shmwin_park_forget(uintptr_t start, uintptr_t end);
