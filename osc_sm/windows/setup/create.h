// Creates a window on all ranks or on none.
#pragma once

#include "osc_sm/runtime/host/window.h"

// Collective. Returns an MPI class, or what another component returned that the window went to.
int shmwin_create(const struct shmwin_request *request);
