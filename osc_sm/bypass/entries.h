// The small calls without Open MPI's bindings, for a process that has libshmwin_bypass.so. An entry
// either does a whole call by the small path, or passes it to the binding, which finds the errors.
#ifndef OSC_SM_BYPASS_ENTRIES_H
#define OSC_SM_BYPASS_ENTRIES_H

void shmwin_bypass_start(void);
void shmwin_bypass_stop(void);

#endif
