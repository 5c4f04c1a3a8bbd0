// Memory that is used after its time: a program frees what it has exposed while operations still
// come, or loads and stores in a window that it has freed.
#pragma once

#include "osc_sm/tools/check/accesses/watched.h"

// These are called with the checker's mutex. The first is for the end of an access to a target.
void shmwin_freed_note_use(const struct shmwin_watched *watched, int target,
                           struct shmwin_strip keys, const struct shmwin_access *access);

// Whether a block of the heap holds memory that this rank has exposed, and the freeing of one.
bool shmwin_freed_is_exposed(uintptr_t start, size_t bytes);
void shmwin_freed_block(uintptr_t start, size_t bytes, uint32_t site);

// For a region that is attached, whose addresses may be those of an earlier one.
void shmwin_freed_forget(const struct shmwin_watched *watched);

// While the program frees a window, and once that is unmapped. The addresses of the last few stay
// reserved, so that an access to them faults.
void shmwin_freed_window(const struct shmwin_watched *watched, uint32_t site);
void shmwin_freed_guard_window(void);

// Whether an address is of such a window. It needs no mutex.
bool shmwin_freed_has(uintptr_t address);

// Reports the access, and lets the program go on with zeros.
void shmwin_freed_report(uintptr_t address, bool writes, uint32_t site);
