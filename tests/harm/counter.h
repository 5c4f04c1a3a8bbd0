// Signals between ranks that are outside MPI, through a shared window.
#pragma once

#include <stdatomic.h>
#include <unistd.h>

#include "tests/mpi/support/suite.h"

// Collective. A counter that all ranks see, zero at first.
static inline _Atomic int *counter_open(struct window *window)
{
    _Atomic int *counter;
    *window = window_open(kind_named("shared"), sizeof *counter);
    MPI_Win_shared_query(window->win, 0, &(MPI_Aint){0}, &(int){0}, &counter);
    return counter;
}

static inline void counter_await(const _Atomic int *counter, int least)
{
    while (*counter < least)
        usleep(1000);
}
