// Narrows itself to one CPU before MPI_Init, as libgomp does under OMP_PROC_BIND, and then checks
// whether MPI_Win_allocate has tied its memory to a NUMA node.
// usage: policy preferred|none
#include <linux/mempolicy.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/mpi/support/suite.h"

static int expected;

static void policy_follows_the_launcher(void)
{
    int policy = -1;
    struct window window = window_open(kind_named("allocate"), 1 << 16);
    CHECK(syscall(SYS_get_mempolicy, &policy, NULL, 0L, window.base, (long)MPOL_F_ADDR) == 0);
    CHECK_EQUAL(policy, expected);
    window_close(&window);
}

int main(int argc, char **argv)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(argc == 2 && sched_setaffinity(0, sizeof one, &one) == 0);
    expected = strcmp(argv[1], "preferred") == 0 ? MPOL_PREFERRED : MPOL_DEFAULT;
    suite_start(MPI_THREAD_SINGLE);
    RUN(policy_follows_the_launcher);
    return suite_finish();
}
