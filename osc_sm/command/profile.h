// "shmwin profile": where a job's one-sided communication takes its time, and why.
#ifndef OSC_SM_COMMAND_PROFILE_H
#define OSC_SM_COMMAND_PROFILE_H

// `command[0]` is "profile". Returns the exit status.
int shmwin_profile(char *command[]);

#endif
