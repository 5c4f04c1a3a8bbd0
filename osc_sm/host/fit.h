// Open MPI loads any plug-in that has the right name, whichever version it was built for.
#ifndef SHMWIN_HOST_FIT_H
#define SHMWIN_HOST_FIT_H

#include <stdbool.h>

// Whether the running Open MPI is of the series that we were built for. If not, says so once for
// `component`, such as "osc". Call it first in the register function: it reads no struct of the
// host.
bool shmwin_host_fits(const char *component);

// True in one process of a job, which says what all would say. It works before MPI is ready.
bool shmwin_host_speaks_for_job(void);

#endif
