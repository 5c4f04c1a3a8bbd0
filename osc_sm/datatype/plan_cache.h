// The plans of datatypes with long descriptions, for all threads and windows of the process.
//
// Open MPI reuses the address of a freed type and does not say when it frees one, so the cache
// keeps a reference to each of its types. A type with no other reference has been freed by the
// user; its attributes are deleted only when the cache lets go of it.
#ifndef SHMWIN_DATATYPE_PLAN_CACHE_H
#define SHMWIN_DATATYPE_PLAN_CACHE_H

#include "osc_sm/host/host.h"
#include "shmem/data/plan.h"

struct shmwin_cached_plan;

// Finds or makes the plan, which stays valid until `cached` is put back. Returns an MPI class.
int shmwin_plan_cache_get(ompi_datatype_t *datatype, struct shmwin_cached_plan **cached,
                          const struct shmwin_plan **plan);
void shmwin_plan_cache_put(struct shmwin_cached_plan *cached);

// Lets go of the types that the user has freed, or of all. Like a miss in shmwin_plan_cache_get,
// both may run the user's attribute callbacks.
void shmwin_plan_cache_sweep(void);
void shmwin_plan_cache_clear(void);

#endif
