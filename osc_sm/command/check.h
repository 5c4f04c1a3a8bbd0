// "shmwin check": a job's races.
#ifndef OSC_SM_COMMAND_CHECK_H
#define OSC_SM_COMMAND_CHECK_H

// `command[0]` is "check". Returns the exit status.
int shmwin_check(char *command[]);

#endif
