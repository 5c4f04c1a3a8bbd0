// Far more ranks than cores, and more than fit in one word of any bitmap or one level of a tree.
#include <stdlib.h>

#include "tests/faults/counts.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

enum { FROM_NEIGHBOUR, BY_ATOMICS, UNDER_LOCK, FROM_GROUP, WORDS };

static void pass_around_by_fences(const struct window *window)
{
    int64_t one = 1;
    for (int round = 1; round <= 3; round++) {
        int distance = round * round * 7 % world.size;
        int64_t sent = 1000 * round + world.rank;
        MPI_Win_fence(0, window->win);
        word_put(window, (world.rank + distance) % world.size, FROM_NEIGHBOUR, &sent);
        word_add(window, world.size - 1, BY_ATOMICS, &one);
        MPI_Win_fence(0, window->win);
        CHECK_EQUAL(own_words(window)[FROM_NEIGHBOUR],
                    1000 * round + (world.rank + world.size - distance) % world.size);
        CHECK_EQUAL(own_words(window)[BY_ATOMICS], world.next == 0 ? round * world.size : 0);
    }
}

static void count_under_locks(const struct window *window)
{
    int last = world.size - 1;
    enum mode reading = world.rank % 2 ? BY_LOCK_ALL : BY_SHARED_LOCK;
    lock_in_mode(window, BY_EXCLUSIVE_LOCK, last, 0);
    int64_t own_count = word_read(window, last, UNDER_LOCK) + 1;
    word_put(window, last, UNDER_LOCK, &own_count);
    unlock_in_mode(window, BY_EXCLUSIVE_LOCK, last);

    lock_in_mode(window, reading, last, 0);
    int64_t count = word_read(window, last, UNDER_LOCK);
    CHECK(count >= own_count && word_read(window, last, UNDER_LOCK) == count);
    unlock_in_mode(window, reading, last);
    window_settle(window);
    CHECK_EQUAL(own_words(window)[UNDER_LOCK], world.rank == last ? world.size : 0);
}

// Rank 0 accesses everyone, then everyone accesses rank 0.
static void scatter_and_gather_by_groups(const struct window *window)
{
    static const int root = 0;
    static const int64_t one = 1;
    int *everyone = check_calloc((size_t)world.size, sizeof *everyone);
    for (int rank = 0; rank < world.size; rank++)
        everyone[rank] = rank;
    post_to(1, &root, 0, window->win);
    if (world.rank == root) {
        start_on(world.size, everyone, 0, window->win);
        for (int rank = 0; rank < world.size; rank++)
            word_add(window, rank, FROM_GROUP, &one);
        MPI_Win_complete(window->win);
    }
    MPI_Win_wait(window->win);
    CHECK_EQUAL(own_words(window)[FROM_GROUP], 1);

    post_to(world.rank == root ? world.size : 0, everyone, 0, window->win);
    start_on(1, &root, 0, window->win);
    word_add(window, root, FROM_GROUP, &one);
    MPI_Win_complete(window->win);
    MPI_Win_wait(window->win);
    CHECK_EQUAL(own_words(window)[FROM_GROUP], world.rank == root ? world.size + 1 : 1);
    free(everyone);
}

static void every_mode_works(const struct kind *kind)
{
    struct window window = words_open(kind, WORDS);
    pass_around_by_fences(&window);
    count_under_locks(&window);
    scatter_and_gather_by_groups(&window);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN(costs_grow_no_faster_than_they_must);
    RUN_ON_KINDS(every_mode_works);
    return suite_finish();
}
