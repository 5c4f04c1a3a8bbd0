// The mpool component, through which the host's MPI_Alloc_mem reaches shmem/share/pool.h.
#pragma once

#include "osc_sm/runtime/host/host.h"

// From now on the pool serves the calls for which `is_asked_for` says so. It gets the value of the
// call's info key mpool_hints, or NULL.
void shmwin_host_offer_pool(bool (*is_asked_for)(const char *hints));
void shmwin_host_withdraw_pool(void);
