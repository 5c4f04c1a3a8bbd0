// The regions of a dynamic window, as their owner changes them.
#ifndef SHMWIN_ROUTE_ATTACH_H
#define SHMWIN_ROUTE_ATTACH_H

#include "osc_sm/host/window.h"

SHMWIN_SLOT_TYPE(win_attach) shmwin_attach;
SHMWIN_SLOT_TYPE(win_detach) shmwin_detach;

#endif
