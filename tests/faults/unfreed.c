// MPI_Finalize returns although windows of every kind are left: in another order on each rank, in
// every sort of epoch, with operations pending, and while some ranks are still at work on them.
#include <stdlib.h>
#include <unistd.h>

#include "tests/mpi/support/suite.h"

enum { BYTES = 8 << 10, LINGER_MICROSECONDS = 200000, MOST_WINDOWS = 256 };

enum epoch { NO_EPOCH, FENCE, EXCLUSIVE_LOCK, LOCK_ALL, POST_AND_START, UNMATCHED_POST, EPOCHS };

static struct window windows[MOST_WINDOWS];
static int window_count;

static MPI_Group group_of(int rank)
{
    MPI_Group everyone, group;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Group_incl(everyone, 1, &rank, &group);
    MPI_Group_free(&everyone);
    return group;
}

static void open_epoch(const struct window *window, enum epoch epoch)
{
    static const long value = 7;
    MPI_Group origin = group_of(world.previous), target = group_of(world.next);
    if (epoch == FENCE)
        MPI_Win_fence(0, window->win);
    if (epoch == EXCLUSIVE_LOCK)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.next, 0, window->win);
    if (epoch == LOCK_ALL)
        MPI_Win_lock_all(0, window->win);
    if (epoch == POST_AND_START || epoch == UNMATCHED_POST)
        MPI_Win_post(origin, 0, window->win);
    if (epoch == POST_AND_START)
        MPI_Win_start(target, 0, window->win);
    if (epoch != NO_EPOCH && epoch != UNMATCHED_POST)
        MPI_Put(&value, 1, MPI_LONG, world.next, window_at(window, world.next, 0), 1, MPI_LONG,
                window->win);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

// Open MPI frees leftovers in the order of its table, where a new window takes the lowest hole.
static void leave_windows(const struct kind *kind)
{
    if (kind_is_scarce(kind))
        return;
    struct window placeholder = window_open_on(MPI_COMM_SELF, kind_named("allocate"), 8);
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++) {
        if ((int)epoch == world.rank % EPOCHS)
            window_close(&placeholder);
        CHECK(window_count < MOST_WINDOWS);
        windows[window_count] = window_open(kind, BYTES);
        open_epoch(&windows[window_count++], epoch);
    }
}

static void orders_differ(void)
{
    int index = MPI_Win_c2f(windows[0].win), lowest;
    MPI_Allreduce(&index, &lowest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    CHECK((index == lowest) == (world.rank % EPOCHS == 0));
}

// The other ranks are in MPI_Finalize by now.
static void one_rank_works_on(void)
{
    if (world.rank != 0)
        return;
    usleep(LINGER_MICROSECONDS);
    for (int i = LOCK_ALL; i < window_count; i += EPOCHS) {
        const long one = 1;
        long old;
        MPI_Aint at = window_at(&windows[i], world.next, sizeof old);
        for (long expected = 0; expected < 2; expected++) {
            MPI_Fetch_and_op(&one, &old, MPI_LONG, world.next, at, MPI_SUM, windows[i].win);
            MPI_Win_flush(world.next, windows[i].win);
            CHECK_EQUAL(old, expected);
        }
    }
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(leave_windows);
    RUN(orders_differ);
    RUN(one_rank_works_on);
    return suite_finish();
}
