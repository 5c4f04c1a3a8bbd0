// Reductions of many elements. Nothing here is atomic: shmem/atomic/bulk.h adds that.
#pragma once

#include "shmem/data/kernels.h"

// The fastest reducer on this CPU. NULL for REPLACE, NO_OP and an op that the type does not have.
SHMWIN_INLINE shmwin_reducer *shmwin_reducer_for(enum shmwin_op op, enum shmwin_type type)
{
    shmwin_reducer *vector = shmwin_kernels->reduce[type][op];
    return vector ? vector : shmwin_scalar_reducers[type][op];
}
