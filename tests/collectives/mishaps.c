// A rank without the component, a rank that is late, and a revoked communicator.
// usage: mishaps absent|late|revoked
#include "tests/collectives/served.h"
#include "tests/mpi/support/capture.h"

#include <mpi-ext.h>
#include <string.h>
#include <unistd.h>

static void one_rank_lacks_the_component(void)
{
    int sum = 1;
    served_open_window(MPI_COMM_WORLD, NULL, "none");
    CHECK_SERVED_CALLS(0, MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQUAL(sum, world.size);
}

// Rank 0 waits in a barrier and rank 1 in a broadcast, both for rank 2.
static void a_stuck_rank_says_for_whom_it_waits(void)
{
    MPI_Comm comm = served_communicator("exact");
    MPI_Comm_set_name(comm, "node");
    int value = 0;
    capture_begin();
    if (world.rank == 2)
        usleep(1600 * 1000);
    if (world.rank == 0)
        MPI_Barrier(comm);
    MPI_Bcast(&value, 1, MPI_INT, 2, comm);
    if (world.rank != 0)
        MPI_Barrier(comm);
    const char *expected[] = {
        "MPI_Barrier on communicator node, rank 0: has waited 1 s for ranks 1, 2 to arrive",
        "MPI_Bcast on communicator node, rank 1: has waited 1 s for rank 2 to arrive", ""};
    const char *said = capture_end();
    CHECK_THAT(strstr(said, expected[world.rank]) && !strstr(said, "deadlock"), "it said: %s",
               said);
    MPI_Comm_free(&comm);
}

#ifdef OMPI_HAVE_MPI_EXT_FTMPI
static void revoking_ends_every_wait(void)
{
    enum { LONG = 1 << 20 };
    static int data[LONG];
    for (int call = 0; call < 4; call++) {
        MPI_Comm comm = served_communicator("exact");
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world.rank == 0) {
            usleep(50 * 1000);
            MPIX_Comm_revoke(comm);
        } else {
            CHECK_CLASS(call == 0   ? MPI_Barrier(comm)
                        : call == 1 ? MPI_Bcast(data, 1, MPI_INT, 0, comm)
                        : call == 2
                            ? MPI_Bcast(data, LONG, MPI_INT, 1, comm)
                            : MPI_Allreduce(MPI_IN_PLACE, data, LONG, MPI_INT, MPI_SUM, comm),
                        MPI_ERR_REVOKED);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Comm_free(&comm);
    }
}
#endif

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    const char *rank = getenv("PMIX_RANK");
    if (!strcmp(argv[1], "absent") && rank && !strcmp(rank, "1"))
        CHECK(setenv("OMPI_MCA_coll", "^shmwin", true) == 0);
    served_start(MPI_THREAD_SINGLE);
    if (!strcmp(argv[1], "absent"))
        RUN(one_rank_lacks_the_component);
    if (!strcmp(argv[1], "late"))
        RUN(a_stuck_rank_says_for_whom_it_waits);
#ifdef OMPI_HAVE_MPI_EXT_FTMPI
    if (!strcmp(argv[1], "revoked"))
        RUN(revoking_ends_every_wait);
#endif
    return served_finish();
}
