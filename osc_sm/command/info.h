// "shmwin info": whether a job would use shmwin, and if not, why.
#ifndef SHMWIN_COMMAND_INFO_H
#define SHMWIN_COMMAND_INFO_H

// `options` go to the launcher and end with NULL. Returns the exit status.
int shmwin_info(char *const options[]);

#endif
