// A profiling tool on the PMPI interface.
#include <mpi.h>
#include <stdio.h>

static int seen;

int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win)
{
    seen++;
    return PMPI_Put(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                    target_count, target_datatype, win);
}

__attribute__((destructor)) static void report(void)
{
    printf("the tool saw %d puts\n", seen);
}
