// With plug-ins that do not fit this Open MPI on the path, windows work and are not shmwin's.
#include "tests/faults/support/attempt.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { BYTES = 16 << 10 };

static void another_component_serves(void)
{
    const char *const names[] = {"shared", "allocate", "create_alloc_mem", "dynamic_heap"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        check_detail("%s", names[i]);
        struct attempt attempt = attempt_prepare(MPI_COMM_WORLD, kind_named(names[i]), BYTES);
        attempt_create(&attempt);
        CHECK(attempt_judge(&attempt));
        CHECK_HINT(attempt.window.win, "shmwin_version", "");
        exercise(&attempt.window);
        attempt_finish(&attempt);
    }
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(another_component_serves);
    return suite_finish();
}
