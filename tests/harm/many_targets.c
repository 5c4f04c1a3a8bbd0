// Without process_vm_*, an operation waits for its own target and for no other rank.
#include "tests/harm/counter.h"
#include "tests/mpi/support/words.h"

enum { PRESENT = 2 }; // the last ranks stay inside MPI

static void absent_ranks_hold_nobody_up(void)
{
    struct window signal;
    _Atomic int *counter = counter_open(&signal);
    struct window window = words_open(kind_named("create_heap"), 1);
    int absent = world.size - PRESENT - 1;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.win);
    if (world.rank == 0) {
        counter_await(counter, absent);
        for (int rank = 1; rank <= absent; rank++)
            word_add(&window, rank, 0, &(int64_t){3});
        for (int rank = absent + 1; rank < world.size; rank++)
            for (int i = 0; i < 3; i++)
                CHECK_EQUAL(word_fetch(&window, rank, 0, MPI_SUM, 1), i);
        ++*counter;
    } else if (world.rank <= absent) {
        ++*counter;
        counter_await(counter, absent + 1);
    }
    MPI_Win_unlock_all(window.win);
    window_settle(&window);
    CHECK_EQUAL(own_words(&window)[0], world.rank ? 3 : 0);
    window_close(&window);
    window_close(&signal);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(absent_ranks_hold_nobody_up);
    return suite_finish();
}
