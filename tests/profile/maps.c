// Prints the mappings of a process that has a window.
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    void *base;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    FILE *maps = fopen("/proc/self/maps", "re");
    for (int byte; maps && (byte = getc(maps)) != EOF;)
        putchar(byte);
    MPI_Win_free(&win);
    MPI_Finalize();
    return !maps || fclose(maps);
}
