// Each of two ranks puts 100 words, one by one.
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int rank, *words, found, length, wrong = 0;
    MPI_Win win;
    MPI_Info info;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(100 * sizeof *words, sizeof *words, MPI_INFO_NULL, MPI_COMM_WORLD, &words,
                     &win);
    MPI_Win_get_info(win, &info);
    MPI_Info_get_valuelen(info, "shmwin_version", &length, &found);
    printf("served by %s\n", found ? "shmwin" : "another");
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 100; i++) {
        MPI_Put(&i, 1, MPI_INT, 1 - rank, i, 1, MPI_INT, win);
        MPI_Win_flush(1 - rank, win);
    }
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 100; i++)
        wrong += words[i] != i;
    MPI_Info_free(&info);
    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
