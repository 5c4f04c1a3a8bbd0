// Tells when the host destroys a datatype, for which it has no hook. The datatype is given a
// subclass of its class that only adds a destructor. The plain ways are ruled out:
//
// - An MPI attribute makes the host build a hash table for each datatype. That adds about 300 ns,
//   or 30%, to a type of 20 blocks that is built, used once and freed. Nor could osc_finalize take
//   it off: MPI_Type_delete_attr is an error by then, and the host does not export its own routine.
// - A reference would delay the program's own delete callbacks, which may call MPI, until
//   MPI_Finalize.
#pragma once

#include "osc_sm/runtime/host/host.h"

// From osc_init.
void shmwin_host_start_watching(void);

// All datatypes must have the same `on_destroy`, and be unwatched by osc_finalize.
void shmwin_host_watch_type(MPI_Datatype type, void (*on_destroy)(void *type));
void shmwin_host_unwatch_type(MPI_Datatype type);
