// Which reductions are served. The rule reads only what MPI requires to be the same on all ranks.
#pragma once

#include "osc_sm/collectives/communicator.h"
#include "shmem/data/kernels.h"

struct shmwin_reduction_rule {
    shmwin_reducer *reduce; // NULL if the reduction is left to Open MPI
    bool depends_on_order;  // in which the ranks' inputs are combined
};

struct shmwin_reduction_rule shmwin_rule_for(const struct shmwin_communicator *communicator,
                                             MPI_Datatype type, MPI_Op op);
