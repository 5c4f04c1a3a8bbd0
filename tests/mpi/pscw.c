// Post, start, complete, wait and test.
#include <stdlib.h>

#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static void put_in_own_epoch(const struct window *window, int target, int index, int64_t value)
{
    start_on(1, &target, 0, window->win);
    word_put(window, target, index, &value);
    MPI_Win_complete(window->win);
}

static bool exposure_is_over(MPI_Win win)
{
    int over = -1;
    MPI_Win_test(win, &over);
    return over;
}

// The group lists the ranks from the caller on, so its order differs from the window's.
static void everyone_with_everyone(const struct kind *kind)
{
    static const int post_assertions[] = {0, MPI_MODE_NOSTORE};
    struct window window = words_open(kind, world.size);
    int *ranks = check_calloc((size_t)world.size, sizeof *ranks);
    for (int i = 0; i < world.size; i++)
        ranks[i] = (world.rank + world.size - i) % world.size;
    for (int round = 0; round < 12; round++) {
        int64_t sent = 1000 * round + world.rank + 1;
        post_to(world.size, ranks, post_assertions[round % 2], window.win);
        start_on(world.size, ranks, 0, window.win);
        for (int rank = 0; rank < world.size; rank++)
            word_put(&window, rank, world.rank, &sent);
        MPI_Win_complete(window.win);
        if (round % 3)
            MPI_Win_wait(window.win);
        else
            while (!exposure_is_over(window.win))
                ;
        for (int rank = 0; rank < world.size; rank++)
            CHECK_EQUAL(own_words(&window)[rank], 1000 * round + rank + 1);
    }
    free(ranks);
    window_close(&window);
}

static void groups_may_be_empty_or_the_caller(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    post_to(0, NULL, 0, window.win);
    CHECK(exposure_is_over(window.win));
    start_on(0, NULL, 0, window.win);
    post_to(0, NULL, 0, window.win);
    MPI_Win_wait(window.win);
    MPI_Win_complete(window.win);

    post_to(1, &world.rank, 0, window.win);
    CHECK(!exposure_is_over(window.win));
    put_in_own_epoch(&window, world.rank, 0, 5);
    CHECK(exposure_is_over(window.win));
    CHECK_EQUAL(own_words(&window)[0], 5);
    window_close(&window);
}

static void no_access_precedes_the_post(const struct kind *kind)
{
    struct window window = words_open(kind, 2);
    for (int round = 1; round <= 2; round++) {
        int64_t sent = round, got = 0;
        if (world.rank == 0)
            dawdle();
        own_words(&window)[0] = -1;
        own_words(&window)[1] = round;
        ring_begin(&window, BY_PSCW);
        word_put(&window, world.next, 0, &sent);
        word_get(&window, world.next, 1, &got);
        MPI_Win_complete(window.win);
        CHECK_EQUAL(got, round);
        MPI_Win_wait(window.win);
        CHECK_EQUAL(own_words(&window)[0], round);
    }
    window_close(&window);
}

// NOCHECK removes the signal from post to start, not the one from complete to wait.
static void nocheck_epochs_mix_with_checked_ones(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (int round = 1; round <= 6; round++) {
        int64_t sent = round;
        int assertion = round % 3 ? MPI_MODE_NOCHECK : 0;
        if (world.rank == 0 && !assertion)
            dawdle();
        own_words(&window)[0] = -1;
        post_to(1, &world.previous, assertion, window.win);
        if (assertion)
            MPI_Barrier(MPI_COMM_WORLD);
        if (world.rank == 0 && round == 2)
            dawdle();
        start_on(1, &world.next, assertion, window.win);
        word_put(&window, world.next, 0, &sent);
        MPI_Win_complete(window.win);
        MPI_Win_wait(window.win);
        CHECK_EQUAL(own_words(&window)[0], round);
    }
    window_close(&window);
}

// The messages would deadlock a post that waits for the start, or a complete that waits for wait.
static void post_and_complete_do_not_block(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    if (world.rank == 0) {
        post_to(1, &world.next, MPI_MODE_NOSTORE, window.win);
        tell(1);
        hear(1);
        MPI_Win_wait(window.win);
        CHECK_EQUAL(own_words(&window)[0], 9);
    } else if (world.rank == 1) {
        hear(0);
        put_in_own_epoch(&window, 0, 0, 9);
        tell(0);
    }
    window_close(&window);
}

static void exposure_lasts_until_idle_origins_complete(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    int last = world.size - 1, *others = check_calloc((size_t)last, sizeof *others);
    for (int i = 0; i < last; i++)
        others[i] = i + 1;
    if (world.rank == 0)
        post_to(last, others, MPI_MODE_NOPUT, window.win);
    else
        start_on(1, &(int){0}, 0, window.win);
    if (world.rank != 0 && world.rank != last)
        MPI_Win_complete(window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; world.rank == 0 && i < 5; i++)
        CHECK(!exposure_is_over(window.win));
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank == last)
        MPI_Win_complete(window.win);
    if (world.rank == 0)
        MPI_Win_wait(window.win);
    free(others);
    window_close(&window);
}

// Rank 2 posts early, but rank 0 starts on rank 1 first.
static void posts_match_by_rank(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    if (world.rank == 0) {
        hear(2);
        tell(1);
        put_in_own_epoch(&window, 1, 0, 1);
        put_in_own_epoch(&window, 2, 0, 2);
    } else if (world.rank <= 2) {
        if (world.rank == 1) {
            hear(0);
            dawdle();
        }
        own_words(&window)[0] = -1;
        post_to(1, &(int){0}, 0, window.win);
        if (world.rank == 2)
            tell(0);
        MPI_Win_wait(window.win);
        CHECK_EQUAL(own_words(&window)[0], world.rank);
    }
    window_close(&window);
}

// Rank 2 has nothing to put and may run ahead, but its complete is for rank 0's second epoch.
static void completes_match_by_epoch(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    if (world.rank == 0) {
        post_to(1, &(int){1}, 0, window.win);
        MPI_Win_wait(window.win);
        CHECK_EQUAL(own_words(&window)[0], 1);
        post_to(1, &(int){2}, 0, window.win);
        MPI_Win_wait(window.win);
    } else if (world.rank == 1) {
        dawdle();
        put_in_own_epoch(&window, 0, 0, 1);
    } else if (world.rank == 2) {
        start_on(1, &(int){0}, 0, window.win);
        MPI_Win_complete(window.win);
    }
    window_close(&window);
}

static void groups_are_translated_to_window_ranks(const struct kind *kind)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world.rank, &reversed);
    struct window window = window_open_on(reversed, kind, WORD);
    int64_t sent = world.rank + 1;
    ring_begin(&window, BY_PSCW);
    word_put(&window, world.size - 1 - world.next, 0, &sent);
    ring_end(&window, BY_PSCW);
    CHECK_EQUAL(own_words(&window)[0], world.previous + 1);
    window_close(&window);
    MPI_Comm_free(&reversed);
}

// Each group is new, and is likely to take the address of the one freed before it.
static void groups_change_in_every_epoch(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (int round = 0; round < 40; round++) {
        int target = (world.rank + round) % world.size;
        int origin = (world.rank + world.size - round % world.size) % world.size;
        post_to(1, &origin, 0, window.win);
        put_in_own_epoch(&window, target, 0, 1000 * round + world.rank);
        MPI_Win_wait(window.win);
        CHECK_EQUAL(own_words(&window)[0], 1000 * round + origin);
    }
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(everyone_with_everyone);
    RUN_ON_KINDS(groups_may_be_empty_or_the_caller);
    RUN_ON_KINDS(no_access_precedes_the_post);
    RUN_ON_KINDS(nocheck_epochs_mix_with_checked_ones);
    RUN_ON_KINDS(groups_are_translated_to_window_ranks);
    RUN_ON_KINDS(groups_change_in_every_epoch);
    if (world.size >= 2) {
        RUN_ON_KINDS(post_and_complete_do_not_block);
        RUN_ON_KINDS(exposure_lasts_until_idle_origins_complete);
    }
    if (world.size >= 3) {
        RUN_ON_KINDS(posts_match_by_rank);
        RUN_ON_KINDS(completes_match_by_epoch);
    }
    return suite_finish();
}
