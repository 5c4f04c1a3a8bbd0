// A misuse of epochs that has a harmless meaning warns once, and does what the program meant.
#include <string.h>

#include "tests/mpi/support/capture.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static const int64_t five = 5;

static void check_arrived(const struct window *window, int64_t value)
{
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(own_words(window)[0], value);
    MPI_Barrier(MPI_COMM_WORLD);
}

// An exclusive lock inside a shared one is always an error.
static void check_is_locked(const struct window *window, int rank)
{
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    capture_begin();
    int code = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window->win);
    capture_end();
    CHECK_CLASS(code, MPI_ERR_RMA_SYNC);
}

static void warns_once_in_the_job(void)
{
    int64_t lines = 0;
    for (int round = 0; round < 2; round++) {
        struct window window = words_open(kind_named("allocate"), 1);
        capture_begin();
        MPI_Win_flush(world.next, window.win);
        MPI_Win_flush_all(window.win);
        const char *said = capture_end();
        for (const char *at = said; (at = strchr(at, '\n')); at++)
            lines++;
        CHECK_THAT(!*said || (strstr(said, "warning") && strstr(said, "a flush needs a lock") &&
                              strstr(said, "osc_shmwin_check=strict")),
                   "%s", said);
        window_close(&window);
    }
    CHECK_EQUAL(sum_of_all(lines), 1);
}

static void operations_without_an_epoch(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    word_put(&window, world.next, 0, &five);
    check_arrived(&window, 5);
    word_add(&window, world.next, 0, &five);
    check_arrived(&window, 10);
    CHECK_EQUAL(word_fetch(&window, world.next, 0, MPI_SUM, 1), 10);
    MPI_Win_unlock(world.next, window.win);
    MPI_Win_unlock_all(window.win);
    MPI_Win_complete(window.win);
    check_arrived(&window, 11);
    window_close(&window);
}

static void fences_inside_lock_all(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Win_lock_all(0, window.win);
    MPI_Win_fence(0, window.win);
    word_add(&window, world.next, 0, &five);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
    CHECK_EQUAL(own_words(&window)[0], 5);
    check_is_locked(&window, world.next);
    CHECK_EQUAL(word_read(&window, world.next, 0), 5);
    CHECK_CLASS(MPI_Win_unlock_all(window.win), MPI_SUCCESS);
    window_close(&window);
}

static void requests_between_fences(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    int64_t got = 0;
    MPI_Request request;
    own_words(&window)[0] = 10 + world.rank;
    MPI_Win_fence(0, window.win);
    MPI_Rget(&got, 1, MPI_INT64_T, world.next, word_at(&window, world.next, 0), 1, MPI_INT64_T,
             window.win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(got, 10 + world.next);
    MPI_Win_fence(0, window.win);
    window_close(&window);
}

static void epochs_in_an_open_fence(const struct kind *kind)
{
    for (enum mode mode = BY_PSCW; mode < MODE_COUNT; mode++) {
        check_detail("mode %d", mode);
        struct window window = words_open(kind, 1);
        MPI_Win_fence(0, window.win);
        word_add(&window, world.next, 0, &five);
        ring_begin(&window, mode);
        word_add(&window, world.next, 0, &five);
        ring_end(&window, mode);
        check_arrived(&window, 10);
        window_close(&window);
    }
}

static void a_lock_inside_lock_all(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Win_lock_all(0, window.win);
    MPI_Win_lock(MPI_LOCK_SHARED, world.next, 0, window.win);
    word_add(&window, world.next, 0, &five);
    MPI_Win_unlock(world.next, window.win);
    check_arrived(&window, 5);
    check_is_locked(&window, world.rank);
    CHECK_CLASS(MPI_Win_unlock_all(window.win), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.next, 0, window.win); // hangs if a lock is left
    MPI_Win_unlock(world.next, window.win);
    window_close(&window);
}

// Hangs if a lock is left.
static void check_nothing_is_held(struct window *window, int64_t value)
{
    check_arrived(window, value);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.rank, 0, window->win), MPI_SUCCESS);
    MPI_Win_unlock(world.rank, window->win);
    window_close(window);
}

static void a_lock_taken_twice(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Win_lock(MPI_LOCK_SHARED, world.next, 0, window.win);
    MPI_Win_lock(MPI_LOCK_SHARED, world.next, 0, window.win);
    MPI_Win_unlock(world.next, window.win);
    check_is_locked(&window, world.next);
    word_add(&window, world.next, 0, &five);
    CHECK_CLASS(MPI_Win_unlock(world.next, window.win), MPI_SUCCESS);
    check_nothing_is_held(&window, 5);
}

static void a_lock_taken_twice_and_ended_once(void)
{
    struct window window = words_open(kind_named("shared"), 1);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    MPI_Win_lock(MPI_LOCK_SHARED, world.next, 0, window.win);
    MPI_Win_lock(MPI_LOCK_SHARED, world.next, 0, window.win);
    word_add(&window, world.next, 0, &five);
    MPI_Win_unlock(world.next, window.win);
    check_nothing_is_held(&window, 5);
}

static void an_exclusive_lock_after_an_unchecked_one(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (int turn = 0; turn < 500; turn++) {
        int64_t word;
        MPI_Win_lock(MPI_LOCK_SHARED, 0, MPI_MODE_NOCHECK, window.win);
        CHECK_CLASS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win), MPI_SUCCESS);
        MPI_Get(&word, 1, MPI_INT64_T, 0, word_at(&window, 0, 0), 1, MPI_INT64_T, window.win);
        MPI_Win_flush(0, window.win);
        word++;
        word_put(&window, 0, 0, &word);
        MPI_Win_unlock(0, window.win);
    }
    check_nothing_is_held(&window, world.rank == 0 ? 500 * world.size : 0);
}

static void lock_all_inside_a_shared_lock(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Win_lock(MPI_LOCK_SHARED, world.rank, 0, window.win);
    MPI_Win_lock_all(0, window.win);
    word_add(&window, world.next, 0, &five);
    MPI_Win_unlock_all(window.win);
    MPI_Win_unlock(world.rank, window.win);
    check_nothing_is_held(&window, 5);
}

static void lock_all_ended_rank_by_rank(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (int round = 0; round < 2; round++) {
        MPI_Win_lock_all(0, window.win);
        word_add(&window, world.next, 0, &five);
        for (int rank = 0; rank < world.size; rank++)
            MPI_Win_unlock(rank, window.win);
    }
    check_nothing_is_held(&window, 10);
}

static void locks_ended_all_at_once(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (int rank = 0; rank < world.size; rank++)
        MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window.win);
    word_add(&window, world.next, 0, &five);
    MPI_Win_unlock_all(window.win);
    check_nothing_is_held(&window, 5);
}

static void unchecked_locks_inside_any_lock(void)
{
    struct window window = words_open(kind_named("allocate"), 1);
    MPI_Win_lock(MPI_LOCK_SHARED, world.next, 0, window.win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.next, MPI_MODE_NOCHECK, window.win);
    MPI_Win_unlock(world.next, window.win);
    MPI_Win_unlock(world.next, window.win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world.rank, 0, window.win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.win);
    word_add(&window, world.next, 0, &five);
    MPI_Win_unlock_all(window.win);
    MPI_Win_unlock(world.rank, window.win);
    check_nothing_is_held(&window, 5);
}

static void empty_epochs_left_open(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, window.win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, window.win);
    ring_begin(&window, BY_PSCW);
    word_add(&window, world.next, 0, &five);
    ring_end(&window, BY_PSCW);
    check_nothing_is_held(&window, 5);
}

// mpi4py sets this handler, and raises an exception for any error.
static void errors_return_changes_nothing(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    MPI_Aint at = word_at(&window, world.next, 0);
    CHECK_CLASS(MPI_Put(&five, 1, MPI_INT64_T, world.next, at, 1, MPI_INT64_T, window.win),
                MPI_SUCCESS);
    check_arrived(&window, 5);
    CHECK_CLASS(MPI_Win_flush(world.next, window.win), MPI_SUCCESS);
    MPI_Win_lock_all(0, window.win);
    CHECK_CLASS(MPI_Win_fence(0, window.win), MPI_SUCCESS);
    window_close(&window);
}

// Rank 1 is late, so a start or a wait that returns too early shows in the data.
static void check_a_proper_epoch(const struct window *window, int64_t value)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank == 1)
        dawdle();
    own_words(window)[0] = 0;
    post_to(1, &world.previous, 0, window->win);
    start_on(1, &world.next, 0, window->win);
    if (world.rank == 1)
        dawdle();
    word_put(window, world.next, 0, &value);
    MPI_Win_complete(window->win);
    MPI_Win_wait(window->win);
    CHECK_EQUAL(own_words(window)[0], value);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void nocheck_start_waits_for_no_post(void)
{
    enum { NEVER, EARLY_AND_CHECKED, AFTER_START, AFTER_COMPLETE, POSTS };
    struct window window = words_open(kind_named("allocate"), 1);
    for (int64_t post = NEVER; post < POSTS; post++) {
        check_detail("post %d", (int)post);
        if (post == EARLY_AND_CHECKED)
            post_to(1, &world.previous, 0, window.win);
        MPI_Barrier(MPI_COMM_WORLD);
        start_on(1, &world.next, MPI_MODE_NOCHECK, window.win);
        if (post == AFTER_START)
            post_to(1, &world.previous, MPI_MODE_NOCHECK, window.win);
        word_put(&window, world.next, 0, &post);
        MPI_Win_complete(window.win);
        check_arrived(&window, post);
        if (post == AFTER_COMPLETE)
            post_to(1, &world.previous, MPI_MODE_NOCHECK, window.win);
        if (post != NEVER)
            MPI_Win_wait(window.win);
        check_a_proper_epoch(&window, 100 + post);
    }
    window_close(&window);
}

// Not a matter of epochs, but tolerated in the same way.
static void counts_that_disagree(const struct kind *kind)
{
    if (kind->flavor == MPI_WIN_FLAVOR_SHARED)
        return;
    struct window window = words_open(kind, 3);
    MPI_Win win = window.win;
    MPI_Aint at = word_at(&window, world.next, 0);
    int64_t sent[] = {1, 2}, got[] = {0, 0};
    MPI_Win_fence(0, win);
    MPI_Put(sent, 2, MPI_INT64_T, world.next, at, 1, MPI_INT64_T, win);
    MPI_Win_fence(0, win);
    MPI_Get(got, 1, MPI_INT64_T, world.next, at, 2, MPI_INT64_T, win);
    MPI_Win_fence(0, win);
    CHECK_BYTES(window.base, ((int64_t[]){1, 2, 0}), 3 * WORD);
    CHECK(got[0] == 1 && got[1] == 0);

    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Aint last = window_at(&window, world.next, window.size - WORD);
    capture_begin();
    int code = MPI_Put(sent, 2, MPI_INT64_T, world.next, last, 1, MPI_INT64_T, win);
    capture_end();
    CHECK_CLASS(code, MPI_ERR_RMA_RANGE);
    window_close(&window);
}

static void accumulates_whose_counts_disagree(const struct kind *kind)
{
    struct window window = words_open(kind, 3);
    MPI_Aint at = word_at(&window, world.next, 0);
    bool is_shared = kind->flavor == MPI_WIN_FLAVOR_SHARED;
    bool adds_all = is_shared || kind->flavor == MPI_WIN_FLAVOR_ALLOCATE;
    bool adds_all_for_a_word = is_shared || (adds_all && OMPI_MAJOR_VERSION >= 5);
    int64_t sent[] = {1, 2, 3}, got[3] = {0};
    MPI_Win_fence(0, window.win);
    MPI_Accumulate(sent, 2, MPI_INT64_T, world.next, at, 1, MPI_INT64_T, MPI_SUM, window.win);
    MPI_Accumulate(sent, 3, MPI_INT64_T, world.next, at, 2, MPI_INT64_T, MPI_SUM, window.win);
    MPI_Get_accumulate(sent, 3, MPI_INT64_T, got, 3, MPI_INT64_T, world.next, at, 2, MPI_INT64_T,
                       MPI_SUM, window.win);
    MPI_Win_fence(0, window.win);
    CHECK_BYTES(window.base, ((int64_t[]){3, adds_all_for_a_word ? 6 : 4, adds_all ? 6 : 0}),
                3 * WORD);
    CHECK_EQUAL(got[0], 2);
    window_close(&window);
}

// Rank 1 gets to its own MPI_Win_free only once rank 0's has ended its epoch.
static void freeing_ends_the_epochs(const struct kind *kind)
{
    for (enum mode mode = BY_PSCW; mode < MODE_COUNT; mode++) {
        check_detail("mode %d", mode);
        struct window window = words_open(kind, 1);
        if (world.rank == 0) {
            if (mode == BY_PSCW)
                start_on(1, &world.next, 0, window.win);
            else
                lock_in_mode(&window, mode, 1, 0);
            word_put(&window, 1, 0, &five);
            tell(1);
        } else if (mode == BY_PSCW) {
            post_to(1, &world.previous, 0, window.win);
            hear(0);
            MPI_Win_wait(window.win);
        } else {
            hear(0);
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.win);
        }
        CHECK(world.rank == 0 || own_words(&window)[0] == 5);
        window_close(&window);
    }
}

static void compare_and_swap_on_a_double(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    MPI_Aint at = word_at(&window, world.next, 0);
    double old[3];
    MPI_Win_lock_all(0, window.win);
    for (int i = 0; i < COUNT_OF(old); i++) { // the second finds another value, and changes nothing
        MPI_Compare_and_swap(&(double){1.5 + i}, &(double){0}, &old[i], MPI_DOUBLE, world.next, at,
                             window.win);
        MPI_Win_flush(world.next, window.win);
    }
    CHECK(old[0] == 0 && old[1] == 1.5 && old[2] == 1.5);
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    CHECK_EQUAL(world.size, 2);
    RUN(warns_once_in_the_job);
    RUN_ON_KINDS(operations_without_an_epoch);
    RUN_ON_KINDS(fences_inside_lock_all);
    RUN_ON_KINDS(requests_between_fences);
    RUN_ON_KINDS(epochs_in_an_open_fence);
    RUN_ON_KINDS(a_lock_inside_lock_all);
    RUN_ON_KINDS(a_lock_taken_twice);
    RUN(a_lock_taken_twice_and_ended_once);
    RUN_ON_KINDS(an_exclusive_lock_after_an_unchecked_one);
    RUN_ON_KINDS(lock_all_inside_a_shared_lock);
    RUN_ON_KINDS(lock_all_ended_rank_by_rank);
    RUN_ON_KINDS(locks_ended_all_at_once);
    RUN(unchecked_locks_inside_any_lock);
    RUN_ON_KINDS(empty_epochs_left_open);
    RUN_ON_KINDS(errors_return_changes_nothing);
    RUN(nocheck_start_waits_for_no_post);
    RUN_ON_KINDS(counts_that_disagree);
    RUN_ON_KINDS(accumulates_whose_counts_disagree);
    RUN_ON_KINDS(compare_and_swap_on_a_double);
    RUN_ON_KINDS(freeing_ends_the_epochs);
    return suite_finish();
}
