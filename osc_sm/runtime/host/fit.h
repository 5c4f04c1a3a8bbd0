// Checks at load time that the host is one that we were built for. Open MPI loads any plug-in that
// has the right name, whichever release it is for.
#pragma once

#include <stdbool.h>

// Whether the running Open MPI is of the series that we were built for, and the structs that we
// embed or write have the sizes that we know. If not, says so once for `component`, such as "osc".
// Call it first in the register function. verify.h has the checks that need MPI to be ready.
bool shmwin_host_fits(const char *component);

// Says that we step aside, in one process of the job, and returns false.
bool shmwin_host_step_aside(const char *reason);

// True in one process of a job, which prints the messages common to all. It works before MPI is
// ready.
bool shmwin_host_speaks_for_job(void);
