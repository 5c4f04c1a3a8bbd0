// Turns Open MPI's description of a committed datatype into a plan.
#pragma once

#include "osc_sm/runtime/host/datatype.h"
#include "shmem/data/plan.h"

#include <opal/datatype/opal_datatype_internal.h>

// The most steps that the plan can take.
SHMWIN_INLINE size_t shmwin_flatten_steps(MPI_Datatype datatype)
{
    return datatype->super.opt_desc.used;
}

// The datatype's size is not 0, and there are SHMWIN_PLAN_LISTED `entries` for each of `steps`.
// Returns MPI_SUCCESS, or MPI_ERR_RMA_RANGE if an offset overflows.
int shmwin_flatten(MPI_Datatype datatype, struct shmwin_step *steps, int32_t *entries,
                   struct shmwin_plan *plan);

SHMWIN_INLINE size_t shmwin_block_bytes(const ddt_elem_desc_t *blocks)
{
    return blocks->blocklen * opal_datatype_basicDatatypes[blocks->common.type]->size;
}

// For a datatype of one step, as most vectors and subarrays are. False on overflow.
SHMWIN_INLINE bool shmwin_flatten_one(MPI_Datatype datatype, struct shmwin_step *step,
                                      struct shmwin_span *span)
{
    const ddt_elem_desc_t *blocks = &datatype->super.opt_desc.desc->elem;
    return shmwin_step_set(step, blocks->disp, shmwin_block_bytes(blocks), blocks->count,
                           blocks->extent, span);
}
