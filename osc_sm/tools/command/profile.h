// "shmwin profile": where a job's one-sided communication takes its time, and why.
#pragma once

// `command[0]` is "profile". Returns the exit status.
int shmwin_profile(char *command[]);
