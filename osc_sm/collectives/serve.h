// Switches a communicator's collectives to shared memory when a window is opened on it. Creating a
// window is collective and ends in agreement, so all ranks switch between the same two calls.
#pragma once

#include "osc_sm/runtime/config/value.h"
#include "osc_sm/runtime/host/host.h"
#include "shmem/memory/machine.h"

// From osc_init and osc_finalize.
void shmwin_collectives_start(void);
void shmwin_collectives_stop(void);

// The mode that this rank asks for with a new window. `given` is the value of the info key, or -1.
// Without the key, a communicator keeps the mode that it has.
enum shmwin_collectives shmwin_collectives_wish(MPI_Comm comm, long given);

// Collective, with the most cautious of the ranks' wishes. Returns the mode that now holds, which
// is none if some rank has no room for another communicator.
enum shmwin_collectives shmwin_collectives_serve(MPI_Comm comm, enum shmwin_collectives mode,
                                                 const struct shmwin_locality *localities);
