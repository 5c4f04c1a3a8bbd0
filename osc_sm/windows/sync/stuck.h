// Says for whom a rank has been waiting too long, and whether that is a deadlock.
#pragma once

#include "osc_sm/windows/window/window.h"

void shmwin_stuck_start(void);

// A wait is shown to the peers in all of a process's windows, so that a cycle may run through
// several.
void shmwin_stuck_add_window(struct shmwin_window *window);
void shmwin_stuck_remove_window(struct shmwin_window *window);
