// The synchronisation calls of a window that spans nodes.
#ifndef OSC_SM_NETWORK_SYNC_H
#define OSC_SM_NETWORK_SYNC_H

#include "osc_sm/host/window.h"

void shmwin_spanning_set_sync(shmwin_module *module);

#endif
