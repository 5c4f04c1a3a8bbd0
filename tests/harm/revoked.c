// Creating a window on a revoked communicator is an error that the program can handle.
#include "tests/faults/support/attempt.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

#include <mpi-ext.h>

#ifdef OMPI_HAVE_MPI_EXT_FTMPI
static void creation_fails_and_the_next_works(const struct kind *kind)
{
    if (kind->memory == MEMORY_OTHER_WINDOW)
        return;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    MPIX_Comm_revoke(comm);
    char byte;
    void *base;
    MPI_Win win;
    int code = kind->flavor == MPI_WIN_FLAVOR_CREATE
                   ? MPI_Win_create(&byte, 1, 1, MPI_INFO_NULL, comm, &win)
               : kind->flavor == MPI_WIN_FLAVOR_DYNAMIC
                   ? MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win)
                   : MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, comm, &base, &win);
    CHECK_CLASS(code, kind->memory == MEMORY_OWN ? MPI_ERR_REVOKED : MPI_ERR_WIN);
    exercise_new_window(kind, 4096);
}
#endif

int main(void)
{
#ifdef OMPI_HAVE_MPI_EXT_FTMPI
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(creation_fails_and_the_next_works);
    return suite_finish();
#else
    return EXIT_SKIPPED;
#endif
}
