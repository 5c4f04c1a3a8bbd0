// The plans of datatypes with long descriptions, for all threads and windows of the process. A plan
// lives as long as its datatype, and is smaller than Open MPI's own description of that.
#pragma once

#include "osc_sm/runtime/host/host.h"
#include "shmem/data/plan.h"

// Finds or makes the plan. Returns an MPI class.
int shmwin_plan_cache_get(MPI_Datatype datatype, const struct shmwin_plan **plan);

// From osc_finalize.
void shmwin_plan_cache_clear(void);
