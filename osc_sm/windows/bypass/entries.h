// The small calls without Open MPI's bindings, for a process that has libshmwin_bypass.so. An entry
// either does a whole call by the small path, or passes it to the binding, which finds the errors.
#pragma once

void shmwin_bypass_start(void);
void shmwin_bypass_stop(void);
