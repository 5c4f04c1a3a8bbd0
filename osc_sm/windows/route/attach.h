// The regions of a dynamic window, as their owner changes them.
#pragma once

#include "osc_sm/runtime/host/window.h"

SHMWIN_SLOT_TYPE(win_attach) shmwin_attach;
SHMWIN_SLOT_TYPE(win_detach) shmwin_detach;
