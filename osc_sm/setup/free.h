// The end of a window.
#ifndef SHMWIN_SETUP_FREE_H
#define SHMWIN_SETUP_FREE_H

#include "osc_sm/window/window.h"

SHMWIN_SLOT_TYPE(free) shmwin_free;

// Local, for a window in any state of creation.
void shmwin_discard(struct shmwin_window *window);

#endif
