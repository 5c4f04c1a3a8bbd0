// The pool serves one MPI Session after another, and its memory may pass from one to the next.
#include <mpi.h>
#include <stdlib.h>

#include "tests/core/share/census.h"
#include "tests/mpi/support/hints.h"

static void put_around_ring(MPI_Session session, int *memory, int value)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "pool", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    int rank;
    int size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);

    MPI_Win win;
    MPI_Win_create(memory, sizeof *memory, 1, MPI_INFO_NULL, comm, &win);
    CHECK_HINT(win, "shmwin_route", "direct");
    MPI_Win_fence(0, win);
    MPI_Put(&value, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_EQUAL(*memory, value);
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
}

int main(void)
{
    enum { SESSIONS = 3 };
    int *inherited = NULL;
    for (int round = 1; round <= SESSIONS; round++) {
        check_begin("session %d", round);
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        if (inherited) {
            CHECK_EQUAL(*inherited, round - 1);
            put_around_ring(session, inherited, -round);
            MPI_Free_mem(inherited);
        }
        MPI_Alloc_mem(sizeof *inherited, MPI_INFO_NULL, &inherited);
        put_around_ring(session, inherited, round);
        if (round == SESSIONS)
            MPI_Free_mem(inherited);
        MPI_Session_finalize(&session);
    }
    CHECK_EQUAL(census_descriptors(), 0);
    CHECK_EQUAL(census_mappings(), 0);
    return EXIT_SUCCESS;
}
