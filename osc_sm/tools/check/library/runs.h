// Gathers the accesses of each instruction into runs, so that the checker sees one call for a whole
// loop. A run is checked when it breaks off, or before its thread's clock changes.
#pragma once

#include "osc_sm/tools/race/shadow.h"

// For an atomic access. False if the same one has been noted since the clock last changed.
bool shmwin_note_atomic(const volatile void *word, size_t bytes, bool writes, uintptr_t pc);

// For many bytes at once.
void shmwin_note_range(const void *start, size_t bytes, bool writes, uintptr_t pc);

// The caller has the mutex.
void shmwin_end_runs(void);
