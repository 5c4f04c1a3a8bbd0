// Lets free and realloc take the pool's blocks. On stock Open MPI they come from malloc, and many
// programs count on that.
#pragma once

#include "osc_sm/alloc_mem/imports.h"

// If the import is one of those or their kin, it goes through a test for the pool's addresses from
// now on.
void shmwin_free_intercept(const struct shmwin_import *import);

// Frees a block of the pool or of the heap.
void shmwin_free_either(void *memory);
