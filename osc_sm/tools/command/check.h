// "shmwin check": a job's races.
#pragma once

// `command[0]` is "check". Returns the exit status.
int shmwin_check(char *command[]);
