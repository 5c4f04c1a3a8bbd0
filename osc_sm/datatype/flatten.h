// Turns Open MPI's description of a committed datatype into a plan.
#ifndef SHMWIN_DATATYPE_FLATTEN_H
#define SHMWIN_DATATYPE_FLATTEN_H

#include "osc_sm/host/host.h"
#include "shmem/data/plan.h"

// The most steps that the plan can take.
SHMWIN_INLINE size_t shmwin_flatten_steps(const ompi_datatype_t *datatype)
{
    return datatype->super.opt_desc.used;
}

// The datatype's size is not 0, and there are SHMWIN_PLAN_LISTED `entries` for each of `steps`.
// Returns MPI_SUCCESS, or MPI_ERR_RMA_RANGE if an offset overflows.
int shmwin_flatten(const ompi_datatype_t *datatype, struct shmwin_step *steps, int32_t *entries,
                   struct shmwin_plan *plan);

#endif
