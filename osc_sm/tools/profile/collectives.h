// Times the program's MPI_Barrier, MPI_Bcast, MPI_Reduce, MPI_Allreduce and MPI_Allgather within a
// node, whoever serves them, and finds the rank that they waited for.
#pragma once

#include "osc_sm/runtime/host/coll.h"

extern const struct shmwin_coll_calls shmwin_profiled_collectives;
