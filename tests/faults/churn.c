// Opens, uses and closes windows until it is killed, beside three large ones that stay. Each rank
// prints its process id when those are in place.
#include <stdio.h>
#include <unistd.h>

#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { LASTING_BYTES = 8 << 20, PASSING_BYTES = 1 << 20 };

static void pass_through(const struct kind *kind)
{
    exercise_new_window(kind, PASSING_BYTES);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    window_open(kind_named("shared"), LASTING_BYTES);
    window_open(kind_named("create_alloc_mem"), LASTING_BYTES);
    window_open(kind_named("create_remapped"), LASTING_BYTES);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("pid %d\n", getpid());
    fflush(stdout);
    for (;;)
        RUN_ON_KINDS(pass_through);
}
