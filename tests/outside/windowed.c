// Preloaded behind witness.so into tests of collectives, which open no windows themselves. Before a
// communicator's first collective it opens and frees one, so that shmwin serves the communicator.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_served(MPI_Win win)
{
    MPI_Info info;
    char mode[MPI_MAX_INFO_VAL + 1];
    int found;
    PMPI_Win_get_info(win, &info);
    PMPI_Info_get(info, "shmwin_collectives", MPI_MAX_INFO_VAL, mode, &found);
    PMPI_Info_free(&info);
    if (found && strcmp(mode, "none") == 0) {
        fputs("windowed: shmwin serves the window, but not the collectives\n", stderr);
        abort();
    }
}

static MPI_Comm windowed(MPI_Comm comm)
{
    static int key = MPI_KEYVAL_INVALID;
    int is_inter, is_known, ranks;
    void *value;
    if (key == MPI_KEYVAL_INVALID)
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    PMPI_Comm_get_attr(comm, key, &value, &is_known);
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_size(comm, &ranks);
    if (is_known || is_inter || ranks == 1)
        return comm;
    MPI_Win win;
    PMPI_Comm_set_attr(comm, key, NULL);
    MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, comm, &value, &win); // which the witness sees
    check_served(win);
    PMPI_Win_free(&win);
    return comm;
}

int MPI_Barrier(MPI_Comm comm)
{
    return PMPI_Barrier(windowed(comm));
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    return PMPI_Bcast(buffer, count, datatype, root, windowed(comm));
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm)
{
    return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, windowed(comm));
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, windowed(comm));
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype,
                          windowed(comm));
}
