// Counts and times a window's calls from outside, so that they cost nothing unless it is wanted.
#ifndef SHMWIN_REPORT_COUNTING_H
#define SHMWIN_REPORT_COUNTING_H

#include "osc_sm/host/host.h"

// Wraps the functions of the process's one table.
void shmwin_count_calls(ompi_osc_base_module_t *module);

#endif
