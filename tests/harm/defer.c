// Which operations on private memory are complete when their call returns.
#include <sys/uio.h>

#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

enum { ROUNDS = 50 };

// Rank 0 forgets its flushes. It tells how many of its results, and of its puts, had arrived.
static void count_arrivals(const struct kind *kind, const char *hints, int *results, int *puts)
{
    struct window window = words_open_with(kind->name, hints, 3);
    own_words(&window)[0] = 7;
    MPI_Win_lock_all(0, window.win);
    window_settle(&window);
    pid_t pid = getpid();
    MPI_Aint base = (MPI_Aint)window.base;
    MPI_Bcast(&pid, sizeof pid, MPI_BYTE, 1, MPI_COMM_WORLD);
    MPI_Bcast(&base, 1, MPI_AINT, 1, MPI_COMM_WORLD);
    *results = *puts = 0;
    for (int64_t round = 1; world.rank == 0 && round <= ROUNDS; round++) {
        volatile int64_t got = -1, old = -1, swapped = -1;
        int64_t one = 1, there = 0;
        word_put(&window, 1, 2, &round);
        struct iovec to = {&there, WORD}, from = {(char *)base + 2 * WORD, WORD};
        if (process_vm_readv(pid, &to, 1, &from, 1, 0) < 0)
            MPI_Abort(MPI_COMM_WORLD, EXIT_SKIPPED);
        word_get(&window, 1, 0, (int64_t *)&got);
        bool has_got = got == 7;
        MPI_Fetch_and_op(&one, (int64_t *)&old, MPI_INT64_T, 1, word_at(&window, 1, 1), MPI_SUM,
                         window.win);
        bool has_old = old == round - 1;
        MPI_Compare_and_swap(&one, &one, (int64_t *)&swapped, MPI_INT64_T, 1,
                             word_at(&window, 1, 0), window.win);
        *results += has_got && has_old && swapped == 7;
        *puts += there == round;
        MPI_Win_flush(1, window.win);
    }
    if (world.rank == 1)
        usleep(50000); // so that only the origin can move its operations
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

static void the_hint_decides(const struct kind *kind)
{
    if (kind->memory != MEMORY_HEAP)
        return;
    int results, puts;
    count_arrivals(kind, NULL, &results, &puts);
    CHECK(world.rank != 0 || results == ROUNDS);
    count_arrivals(kind, "shmwin_defer= None", &results, &puts);
    CHECK(world.rank != 0 || (results == ROUNDS && puts == ROUNDS));
    count_arrivals(kind, "shmwin_defer=all", &results, &puts);
    CHECK(world.rank != 0 || results < ROUNDS);
}

static void it_is_reported(void)
{
    struct window window = words_open(kind_named("create_heap"), 1);
    CHECK_HINT(window.win, "shmwin_defer", "writes");
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(the_hint_decides);
    RUN(it_is_reported);
    return suite_finish();
}
