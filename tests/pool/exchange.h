// A created window on given memory, and a put around the ring that proves it works.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "tests/core/share/census.h"
#include "tests/mpi/support/suite.h"

// From its first created or dynamic window on, a process has one file for all its queues.
enum { QUEUE_DESCRIPTORS = 1 };

static inline MPI_Win create_window(void *base, size_t bytes, const char *hints)
{
    MPI_Win win;
    MPI_Info info = hints_create(hints);
    MPI_Win_create(base, (MPI_Aint)bytes, 1, info, MPI_COMM_WORLD, &win);
    MPI_Info_free(&info);
    CHECK_SERVED(win);
    return win;
}

// `displacement` is that of the next rank's `memory`.
static inline void exchange(MPI_Win win, char *memory, size_t bytes, MPI_Aint displacement)
{
    static int round;
    int stamp = 16 * (++round % 16);
    char *data = memset(check_calloc(bytes, 1), stamp + world.rank, bytes);
    MPI_Win_fence(0, win);
    MPI_Put(data, (int)bytes, MPI_BYTE, world.next, displacement, (int)bytes, MPI_BYTE, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_FILLED(memory, (unsigned char)(stamp + world.previous), bytes);
    free(data);
}

static inline MPI_Aint address_on_next_rank(const void *memory)
{
    MPI_Aint address;
    MPI_Get_address(memory, &address);
    MPI_Sendrecv_replace(&address, 1, MPI_AINT, world.previous, 0, world.next, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    return address;
}
