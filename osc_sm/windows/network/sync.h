// The synchronisation calls of a window that spans nodes.
#pragma once

#include "osc_sm/runtime/host/window.h"

void shmwin_spanning_set_sync(shmwin_module *module);
