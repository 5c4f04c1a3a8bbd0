// Where only the target can carry out a put, the put still arrives ahead of its origin's later
// message, whichever of the target's threads takes either in.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#include "tests/harm/counter.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"

enum { PAGE = 1 << 16, VALUE = 7 };

// The values of the ranks' shared counter.
enum { TARGET_IS_READY = 1, ORIGIN_HAS_SENT };

static alignas(PAGE) volatile int64_t words[PAGE / sizeof(int64_t)];
static atomic_bool is_serving, may_stop;

// The put faults, and this keeps the thread that carries it out busy for a long time.
static void stall(int signal)
{
    (void)signal;
    is_serving = true;
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    mprotect((void *)words, PAGE, PROT_READ | PROT_WRITE);
}

static void *poll_mpi(void *unused)
{
    for (int is_there; !may_stop;)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &is_there, MPI_STATUS_IGNORE);
    return unused;
}

static void receive_beside_a_thread(_Atomic int *counter, bool polls_all_along)
{
    pthread_t poller;
    struct sigaction before;
    words[0] = 0;
    is_serving = may_stop = false;
    CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stall}, &before) == 0);
    CHECK(mprotect((void *)words, PAGE, PROT_READ) == 0);
    if (polls_all_along)
        CHECK_EQUAL(pthread_create(&poller, NULL, poll_mpi, NULL), 0);
    ++*counter;
    if (!polls_all_along) {
        counter_await(counter, ORIGIN_HAS_SENT); // so the put has not waited for this rank
        CHECK_EQUAL(pthread_create(&poller, NULL, poll_mpi, NULL), 0);
    }
    while (!is_serving)
        usleep(100);
    hear(0);
    CHECK_EQUAL(words[0], VALUE);
    may_stop = true;
    CHECK_EQUAL(pthread_join(poller, NULL), 0);
    CHECK(sigaction(SIGSEGV, &before, NULL) == 0);
}

static void check_order(bool polls_all_along)
{
    MPI_Win win;
    struct window signal;
    _Atomic int *counter = counter_open(&signal);
    MPI_Win_create((void *)words, PAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_SERVED(win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (world.rank == 0) {
        counter_await(counter, TARGET_IS_READY);
        MPI_Put(&(int64_t){VALUE}, 1, MPI_INT64_T, 1, 0, 1, MPI_INT64_T, win);
        tell(1);
        ++*counter;
    } else {
        receive_beside_a_thread(counter, polls_all_along);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    window_close(&signal);
}

static void another_thread_polls_all_along(void)
{
    check_order(true);
}

static void another_thread_comes_after_both(void)
{
    check_order(false);
}

// The host's callback for the duplication stands before ours. When it removes itself, the host
// skips the next one.
static void a_target_that_has_left_mpi_holds_up_no_put(void)
{
    MPI_Comm spare, duplicate;
    MPI_Request request;
    MPI_Win win;
    struct window signal;
    _Atomic int *counter = counter_open(&signal);
    MPI_Comm_dup(MPI_COMM_WORLD, &spare);
    if (world.rank == 1)
        MPI_Comm_idup(spare, &duplicate, &request);
    MPI_Win_create((void *)words, PAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_SERVED(win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (world.rank == 0)
        MPI_Comm_idup(spare, &duplicate, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (world.rank == 0) {
        counter_await(counter, TARGET_IS_READY);
        MPI_Put(&(int64_t){VALUE}, 1, MPI_INT64_T, 1, 0, 1, MPI_INT64_T, win);
    }
    ++*counter;
    counter_await(counter, ORIGIN_HAS_SENT);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK_EQUAL(words[0], world.rank == 1 ? VALUE : 0);
    MPI_Comm_free(&duplicate);
    MPI_Comm_free(&spare);
    window_close(&signal);
}

int main(void)
{
    suite_start(MPI_THREAD_MULTIPLE);
    RUN(a_target_that_has_left_mpi_holds_up_no_put); // needs the job's first created window
    RUN(another_thread_polls_all_along);
    RUN(another_thread_comes_after_both);
    return suite_finish();
}
