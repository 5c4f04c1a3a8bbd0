// Why Open MPI passed shmwin over, as far as a rank can tell.
#pragma once

#include <stdbool.h>

void shmwin_print_library(void);

// `series` is that of the Open MPI which the plug-ins are for, such as "5.0".
void shmwin_print_diagnosis(const char *series);

// Says who gets windows that span nodes. True if that is why the job's own were `declined`.
bool shmwin_print_spanning(bool declined);
