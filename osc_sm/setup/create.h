// Creates a window on all ranks or on none.
#ifndef SHMWIN_SETUP_CREATE_H
#define SHMWIN_SETUP_CREATE_H

#include "osc_sm/host/window.h"

// Collective. Returns an MPI class, or what another component returned that the window went to.
int shmwin_create(const struct shmwin_request *request);

#endif
