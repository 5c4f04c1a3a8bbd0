// Ways to arrange who runs when. Time only makes a fault likely to show; no verdict depends on it.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

// Stays out of MPI for long enough that a peer which fails to wait runs ahead.
static inline void dawdle(void)
{
    usleep(3000);
}

static inline void tell(int rank)
{
    MPI_Send(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
}

static inline void hear(int rank)
{
    MPI_Recv(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Races run for a time rather than a count, so that ranks overlap on fast and slow routes alike.
static inline double race_deadline(void)
{
    return MPI_Wtime() + 0.02;
}

// Collective: whether rank 0's clock has yet to reach its deadline.
static inline bool all_go_on(double deadline)
{
    bool go_on = MPI_Wtime() < deadline;
    MPI_Bcast(&go_on, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    return go_on;
}

// Collective: adds up what each rank did in a race.
static inline int64_t sum_of_all(int64_t own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return own;
}
