// What the ranks of a job know of each other's shmwin without a collective, in which a rank that
// lacks it would not take part. It travels with Open MPI's own start-up data.
#pragma once

#include "osc_sm/runtime/host/window.h"

// While the host opens its components. Under ompi_info it does nothing.
void shmwin_host_announce(bool wish);

// Of a window's ranks, from bad to good. It is the same on all that have this version of shmwin.
enum shmwin_announcement { SHMWIN_SOME_LACK_IT, SHMWIN_ALL_HAVE_IT, SHMWIN_ALL_WISH };
enum shmwin_announcement shmwin_host_hear(MPI_Win win);
