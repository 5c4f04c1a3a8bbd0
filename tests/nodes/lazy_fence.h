// An opening fence that waits for nobody, as the standard allows. Open MPI's network components
// make a barrier there, which would hide a missing guard.
#pragma once

#include <mpi.h>

// Collective. Returns how many barriers it has left out.
int open_by_lazy_fence(MPI_Win win);
