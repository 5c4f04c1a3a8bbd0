// Programs that share a table, and use its pages well or badly. usage: table WAY
#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>

enum { BYTES = 64 << 20, PAGE = 4096 };

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    int rank, unit, sum = 0;
    char *table;
    MPI_Aint bytes = strcmp(way, "each_allocates") == 0 ? 64 << 10 : BYTES;
    MPI_Win win;
    if (strcmp(way, "no_huge_pages") == 0)
        prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Aint own = rank == 0 || bytes < BYTES ? bytes : 0;
    MPI_Win_allocate_shared(own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &table, &win); // @table
    MPI_Win_shared_query(win, 0, &bytes, &unit, &table);
    bytes = strcmp(way, "unused") == 0 ? 0 : bytes;

    bool all_fill = strcmp(way, "no_huge_pages") == 0;
    MPI_Aint begin = all_fill ? rank * bytes / 2 : 0,
             end = all_fill ? begin + bytes / 2 : rank * bytes;
    for (MPI_Aint at = begin; at < end; at += PAGE)
        table[at] = 1;
    MPI_Win_fence(0, win);
    for (MPI_Aint at = 0; at < bytes; at += PAGE)
        sum += table[at];
    MPI_Win_free(&win);
    MPI_Finalize();
    return sum != bytes / PAGE;
}
