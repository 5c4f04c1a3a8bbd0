// How a rank waits must not cost the program its time. The check is on shares of CPU time, which do
// not depend on the machine's speed.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static atomic_bool computing = true;

static void *compute(void *unused)
{
    while (computing) {
    }
    return unused;
}

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// As mpirun binds by default.
static bool bind_to_own_cpu(void)
{
    cpu_set_t allowed, own;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&own);
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    for (size_t cpu = 0, before = rank && *rank == '1'; cpu < CPU_SETSIZE && !CPU_COUNT(&own);
         cpu++)
        if (CPU_ISSET(cpu, &allowed) && before-- == 0)
            CPU_SET(cpu, &own);
    return CPU_COUNT(&allowed) > 1 && sched_setaffinity(0, sizeof own, &own) == 0;
}

static void a_computing_thread_gets_only_its_share(void)
{
    struct window window = words_open(kind_named("shared"), 1);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, compute, NULL) == 0);
    double own = seconds_on(CLOCK_THREAD_CPUTIME_ID), all = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    MPI_Win_lock_all(0, window.win);
    while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - all < 0.5)
        for (int i = 0; i < 1000; i++)
            word_write(&window, world.next, 0, i);
    MPI_Win_unlock_all(window.win);
    double share =
        (seconds_on(CLOCK_THREAD_CPUTIME_ID) - own) / (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - all);
    computing = false;
    pthread_join(thread, NULL);
    CHECK_THAT(share > 0.25, "the thread that calls MPI got %.0f%% of the CPU", 100 * share);
    window_close(&window);
}

int main(void)
{
    if (!bind_to_own_cpu())
        return EXIT_SKIPPED;
    suite_start(MPI_THREAD_FUNNELED);
    RUN(a_computing_thread_gets_only_its_share);
    return suite_finish();
}
