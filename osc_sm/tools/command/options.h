// A command's own options, which come before the launcher's.
#pragma once

#include <stdbool.h>

enum { SHMWIN_EXIT_USAGE = 2 };

// `(*command)[0]` is the command's name. If `option` follows, as "OPTION VALUE" or "OPTION=VALUE",
// these take it out of the command line.
bool shmwin_take_flag(char ***command, const char *option);
bool shmwin_take_value(char ***command, const char *option, const char **value);

// Checks that there is a program, and puts the plug-ins on the search path. With the name of one of
// our libraries, also has the ranks preload it. Returns the command line for shmwin_launch.
char **shmwin_prepare_job(char *command[], const char *library);
