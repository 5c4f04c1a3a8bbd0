// Tells when the host destroys a datatype or a window, for which it has no hook. The object is
// given a subclass of its class that only adds a destructor. Unlike a reference, that does not
// delay the program's own callbacks; unlike an attribute, it allocates nothing.
#pragma once

#include "osc_sm/runtime/host/host.h"

// From osc_init.
void shmwin_host_start_watching(void);

// All objects of one sort must have the same `on_destroy`. The host destroys every window before
// osc_finalize; a datatype may outlive this plug-in, and must be unwatched by then.
void shmwin_host_watch_window(MPI_Win win, void (*on_destroy)(void *win));
void shmwin_host_watch_type(MPI_Datatype type, void (*on_destroy)(void *type));
void shmwin_host_unwatch_type(MPI_Datatype type);
