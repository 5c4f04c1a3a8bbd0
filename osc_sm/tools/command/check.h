// "shmwin check": runs a job and reports its races.
#pragma once

// `command[0]` is "check". Returns the exit status.
int shmwin_check(char *command[]);
