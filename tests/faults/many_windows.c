// 50,000 windows live at once, stay distinct, hold no descriptor and give their
// mappings back.
#include <stdlib.h>

#include "tests/faults/support/census.h"
#include "tests/faults/support/exercise.h"
#include "tests/mpi/support/suite.h"

enum { WINDOWS = 50000, SPARE_DESCRIPTORS = 8, SPARE_MAPPED_BYTES = 16 << 20 };

static long mapped_outside_heap(void)
{
    return census_take().mapped_bytes - census_read("/proc/self/status", "VmData:") * 1024;
}

static void put_own_index(const struct window *window, long index)
{
    MPI_Win_lock(MPI_LOCK_SHARED, world.next, 0, window->win);
    MPI_Put(&index, 1, MPI_LONG, world.next, window_at(window, world.next, 0), 1, MPI_LONG,
            window->win);
    MPI_Win_unlock(world.next, window->win);
}

static void live_at_once(const struct kind *kind)
{
    struct window *windows = check_calloc(WINDOWS, sizeof *windows);
    exercise_new_window(kind, 64); // the queues and the pool stay once they are open
    long descriptors = census_take().descriptors, mapped = mapped_outside_heap();
    for (long i = 0; i < WINDOWS; i++) {
        windows[i] = window_open(kind, sizeof i);
        put_own_index(&windows[i], i);
    }
    CHECK(census_take().descriptors <= descriptors + SPARE_DESCRIPTORS);

    window_settle(&windows[0]);
    for (long i = 0; i < WINDOWS; i++) {
        CHECK_EQUAL(*(long *)windows[i].base, i);
        window_close(&windows[i]);
    }
    free(windows);
    long kept = mapped_outside_heap() - mapped;
    CHECK_THAT(kept <= SPARE_MAPPED_BYTES, "%ld bytes are still mapped", kept);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(live_at_once);
    return suite_finish();
}
