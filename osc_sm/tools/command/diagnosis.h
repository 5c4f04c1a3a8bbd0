// Why Open MPI passed shmwin over, or what holds it back, as far as a rank can tell.
#pragma once

#include <stdbool.h>

void shmwin_print_library(void);

// `series` is that of the Open MPI which the plug-ins are for, such as "5.0".
void shmwin_print_diagnosis(const char *series);

// Says who gets windows that span nodes. True if that is why the job's own were `declined`.
bool shmwin_print_spanning(bool declined);

// How long creating and freeing a small window takes, and whether osc/ucx is to blame.
void shmwin_print_window_cost(double seconds);

// Why process_vm_readv failed between two ranks. `error` is its errno, or 0 if it read wrong bytes.
void shmwin_print_process_vm_denial(int error);
