// What this machine offers to shmwin, and where it holds it back.
#ifndef SHMWIN_COMMAND_MACHINE_H
#define SHMWIN_COMMAND_MACHINE_H

void shmwin_print_machine(void);

#endif
