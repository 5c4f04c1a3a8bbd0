// What osc_shmwin_report and MPI_T say of this process's collectives.
#pragma once

#include <stdbool.h>

bool shmwin_collectives_declare(void);

// These count a communicator when it gets its first window, and each call on a communicator that is
// served.
void shmwin_collectives_count_communicator(bool is_served);
void shmwin_collectives_count_call(bool is_served);

// Prints one line for the job, if the report is on and there was a window with peers.
void shmwin_collectives_report(void);
