// Lets free and realloc take the pool's blocks. On stock Open MPI they come from malloc, and many
// programs count on that.
#ifndef SHMWIN_MPOOL_FREE_H
#define SHMWIN_MPOOL_FREE_H

#include "osc_sm/mpool/imports.h"

// If the import is one of those or their kin, it goes through a test for the pool's addresses from
// now on.
void shmwin_free_intercept(const struct shmwin_import *import);

// Frees a block of the pool or of the heap.
void shmwin_free_either(void *memory);

#endif
