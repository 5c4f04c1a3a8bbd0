// Calls that break the standard's rules. Those that Open MPI lets pass give the data that the
// program meant, and the others an error that names the cause.
#include "tests/collectives/served.h"
#include "tests/mpi/support/capture.h"

#include <string.h>

enum { BROADCAST, REDUCTION, SUM_FOR_ALL, KINDS, WORD = 777, LONG = 8000 };

static void call(int kind, MPI_Comm comm)
{
    int value = world.rank + 1, result = world.rank == 0 && kind == BROADCAST ? WORD : 0;
    int last = world.size - 1, sum = world.size * (world.size + 1) / 2;
    if (kind == BROADCAST)
        CHECK_SERVED_CALLS(1, MPI_Bcast(&result, 1, MPI_INT, 0, comm));
    else if (kind == REDUCTION)
        CHECK_SERVED_CALLS(1, MPI_Reduce(&value, &result, 1, MPI_INT, MPI_SUM, last, comm));
    else
        CHECK_SERVED_CALLS(1, MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, comm));
    if (kind != REDUCTION || world.rank == last)
        CHECK_EQUAL(result, kind == BROADCAST ? WORD : sum);
}

// Rank 0 only sends in the first call of each pair, and makes it before the others do.
static void calls_of_unlike_kinds_may_cross(void)
{
    MPI_Comm comm = served_communicator("exact");
    for (int early = BROADCAST; early <= REDUCTION; early++) {
        for (int other = 0; other < KINDS; other++) {
            check_detail("kinds %d and %d", early, other);
            call(world.rank == 0 ? early : other, comm);
            call(world.rank == 0 ? other : early, comm);
        }
    }
    MPI_Comm_free(&comm);
}

static void a_call_that_nobody_answers_disturbs_no_other_kind(void)
{
    MPI_Comm comm = served_communicator("exact");
    if (world.rank == 0) {
        call(BROADCAST, comm);
        call(REDUCTION, comm);
    }
    call(SUM_FOR_ALL, comm);
    MPI_Comm_free(&comm);
}

static void unequal_counts_are_an_error(void)
{
    static int input[LONG], output[2 * LONG];
    static const int counts[][2] = {{1, 2}, {12, 13}, {LONG, 4}, {4, 2000}};
    for (int i = 0; i < 2 * COUNT_OF(counts); i++) {
        MPI_Comm comm = served_communicator("exact");
        int count = counts[i / 2][world.rank];
        check_detail("case %d", i);
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
        capture_begin();
        int status = i % 2 ? MPI_Allgather(input, count, MPI_INT, output, count, MPI_INT, comm)
                           : MPI_Allreduce(input, output, count, MPI_INT, MPI_SUM, comm);
        const char *said = capture_end();
        CHECK_CLASS(status, MPI_ERR_TRUNCATE);
        CHECK_THAT(strstr(said, "all ranks must pass the same amount"), "it said: %s", said);
        MPI_Comm_free(&comm);
    }
}

int main(void)
{
    served_start(MPI_THREAD_SINGLE);
    RUN(calls_of_unlike_kinds_may_cross);
    RUN(a_call_that_nobody_answers_disturbs_no_other_kind);
    if (world.size == 2) // of more ranks, only the neighbours of the odd one would notice
        RUN(unequal_counts_are_an_error);
    return served_finish();
}
