// Makes the ranks of a job preload a library.
#pragma once

// `command` is a launcher's command line. Returns the one to use in its place.
char **shmwin_preload(const char *library, char *command[]);
