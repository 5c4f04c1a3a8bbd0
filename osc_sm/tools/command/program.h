// Finds other programs, runs them and reads their output.
#pragma once

#include <limits.h>
#include <stdbool.h>

// The file that a shell would run for `name`.
bool shmwin_program_find(const char *name, char path[PATH_MAX]);

// What the program at `command[0]` prints on both streams, to be freed; or NULL.
char *shmwin_program_output(char *const command[]);
