// Which reductions are served. The rule reads only what MPI requires to be the same on all ranks.
#pragma once

#include "osc_sm/collectives/communicator.h"
#include "shmem/data/element.h"

struct shmwin_reduction_rule {
    bool is_served;
    bool depends_on_order; // the order of combining may change the result
    enum shmwin_op op;
    enum shmwin_type type;
};

struct shmwin_reduction_rule shmwin_rule_for(const struct shmwin_communicator *communicator,
                                             MPI_Datatype type, MPI_Op op);
