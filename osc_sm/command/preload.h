// Has the ranks of a job load a library first.
#ifndef OSC_SM_COMMAND_PRELOAD_H
#define OSC_SM_COMMAND_PRELOAD_H

// `command` is a launcher's command line. Returns the one to use in its place.
char **shmwin_preload(const char *library, char *command[]);

#endif
