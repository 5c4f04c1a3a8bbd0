// The last rank moves to a small cgroup. Windows far beyond its limit work as long as little of
// them is touched, even if that is one byte in every huge page. usage: sparse CGROUP_PROCS_FILE
#include <stdio.h>
#include <unistd.h>

#include "tests/mpi/support/suite.h"

enum { BYTES = 1 << 30, HUGE_PAGE = 2 << 20 };

static void touch_sparsely(MPI_Comm comm, size_t step)
{
    char *base;
    MPI_Win win;
    MPI_Win_allocate_shared(BYTES, 1, MPI_INFO_NULL, comm, &base, &win);
    CHECK_SERVED(win);
    MPI_Win_shared_query(win, 0, &(MPI_Aint){0}, &(int){0}, &base);
    for (size_t at = 0; world.next == 0 && at < BYTES; at += step)
        base[at] = 1;
    MPI_Win_fence(0, win);
    CHECK(comm == MPI_COMM_SELF || base[BYTES - step] == 1);
    MPI_Win_free(&win);
}

static void windows_beyond_the_limit_work(void)
{
    touch_sparsely(MPI_COMM_WORLD, HUGE_PAGE);
    touch_sparsely(MPI_COMM_SELF, BYTES / 4);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    suite_start(MPI_THREAD_SINGLE);
    if (world.next == 0) {
        FILE *members = fopen(argv[1], "w");
        CHECK(members && fprintf(members, "%d\n", getpid()) > 0 && fclose(members) == 0);
    }
    RUN(windows_beyond_the_limit_work);
    return suite_finish();
}
