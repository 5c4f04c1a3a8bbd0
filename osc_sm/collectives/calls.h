// MPI's collectives on a communicator that is served. Each is turned into the terms of
// shmem/collective/, or handed to the module beneath.
#pragma once

#include "osc_sm/runtime/host/coll.h"

// The module's state is a struct shmwin_communicator.
extern const struct shmwin_coll_calls shmwin_coll_serving;
