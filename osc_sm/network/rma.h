// The communication calls of a window that spans nodes.
#ifndef OSC_SM_NETWORK_RMA_H
#define OSC_SM_NETWORK_RMA_H

#include "osc_sm/host/window.h"

void shmwin_spanning_set_rma(shmwin_module *module);

#endif
