// "shmwin info": whether a job would use shmwin, and if not, why.
#pragma once

// `options` go to the launcher and end with NULL. Returns the exit status.
int shmwin_info(char *const options[]);
