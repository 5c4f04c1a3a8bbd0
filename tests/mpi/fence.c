// Fence synchronisation and its assertions.
#include <stdlib.h>

#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static void every_assertion_is_accepted(const struct kind *kind)
{
    static const struct {
        int opening, closing;
    } assertions[] = {
        {0, 0},
        {MPI_MODE_NOPRECEDE, MPI_MODE_NOSUCCEED},
        {MPI_MODE_NOPRECEDE, MPI_MODE_NOSTORE | MPI_MODE_NOPUT},
        {MPI_MODE_NOSTORE, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED},
    };
    struct window window = words_open(kind, 2);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, window.win);
    for (int round = 0; round < 5 * COUNT_OF(assertions); round++) {
        int64_t sent = 100 * round + world.rank + 1, one = 1;
        MPI_Win_fence(assertions[round % COUNT_OF(assertions)].opening, window.win);
        word_put(&window, world.next, 0, &sent);
        word_add(&window, 0, 1, &one);
        MPI_Win_fence(assertions[round % COUNT_OF(assertions)].closing, window.win);
        CHECK_EQUAL(own_words(&window)[0], 100 * round + world.previous + 1);
        CHECK_EQUAL(own_words(&window)[1], world.rank == 0 ? (round + 1) * world.size : 0);
    }
    window_close(&window);
}

static void no_access_precedes_the_targets_fence(const struct kind *kind)
{
    struct window window = words_open(kind, 2);
    volatile int64_t *own = own_words(&window);
    for (int round = 1; round <= 2; round++) {
        int64_t sent = round, got = 0;
        if (world.rank == (round == 1 ? 0 : world.size - 1))
            dawdle();
        own[0] = -1;
        own[1] = 10 * round + world.rank;
        MPI_Win_fence(round == 1 ? 0 : MPI_MODE_NOPRECEDE, window.win);
        word_put(&window, world.next, 0, &sent);
        word_get(&window, world.next, 1, &got);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
        CHECK_EQUAL(own[0], round);
        CHECK_EQUAL(got, 10 * round + world.next);
    }
    window_close(&window);
}

static void closing_fence_waits_for_every_origin(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (int round = 1; round <= 2; round++) {
        int64_t one = 1;
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window.win);
        if (world.rank == (round == 1 ? 0 : world.size - 1))
            dawdle();
        for (int rank = 0; rank < world.size; rank++)
            word_add(&window, rank, 0, &one);
        MPI_Win_fence(round == 1 ? 0 : MPI_MODE_NOSUCCEED, window.win);
        CHECK_EQUAL(own_words(&window)[0], round * world.size);
    }
    window_close(&window);
}

// A get right after the fence must see what a third rank put before it.
static void one_fence_closes_and_opens(const struct kind *kind)
{
    enum { ROUNDS = 40 };
    struct window window = words_open(kind, 2);
    MPI_Win_fence(0, window.win);
    for (int round = 0; round < ROUNDS; round++) {
        int64_t sent = 1000 * round + world.next + 1, got = 0;
        word_put(&window, world.next, round % 2, &sent);
        word_get(&window, world.previous, 1 - round % 2, &got);
        MPI_Win_fence(0, window.win);
        CHECK_EQUAL(got, round == 0 ? 0 : 1000 * (round - 1) + world.previous + 1);
    }
    window_close(&window);
}

static void an_epoch_holds_any_number_of_operations(const struct kind *kind)
{
    enum { COUNT = 3000 };
    struct window window = words_open(kind, 2 * COUNT + 1);
    int64_t *sent = check_calloc(COUNT, WORD), *got = check_calloc(COUNT, WORD), one = 1;
    for (int i = 0; i < COUNT; i++)
        own_words(&window)[COUNT + i] = sent[i] = i + 1;
    MPI_Win_fence(0, window.win);
    for (int i = 0; i < COUNT; i++) {
        word_put(&window, world.next, i, &sent[i]);
        word_get(&window, world.previous, COUNT + i, &got[i]);
        word_add(&window, 0, 2 * COUNT, &one);
    }
    MPI_Win_fence(0, window.win);
    CHECK_BYTES(window.base, sent, COUNT * WORD);
    CHECK_BYTES(got, sent, COUNT * WORD);
    CHECK_EQUAL(own_words(&window)[2L * COUNT], world.rank == 0 ? COUNT * world.size : 0);
    free(sent);
    free(got);
    window_close(&window);
}

// A fence opens an epoch only if an operation follows it.
static void any_mode_may_follow_any_other(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    int64_t one = 1, total = 0;
    for (int pair = 0; pair < MODE_COUNT * MODE_COUNT; pair++) {
        const int modes[] = {pair / MODE_COUNT, pair % MODE_COUNT};
        check_detail("mode %d, then %d", modes[0], modes[1]);
        for (int i = 0; i < 2; i++) {
            ring_begin(&window, (enum mode)modes[i]);
            word_add(&window, world.next, 0, &one);
            ring_end(&window, (enum mode)modes[i]);
            CHECK_EQUAL(own_words(&window)[0], ++total);
        }
    }
    MPI_Win_fence(0, window.win);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(every_assertion_is_accepted);
    RUN_ON_KINDS(no_access_precedes_the_targets_fence);
    RUN_ON_KINDS(closing_fence_waits_for_every_origin);
    RUN_ON_KINDS(one_fence_closes_and_opens);
    RUN_ON_KINDS(an_epoch_holds_any_number_of_operations);
    RUN_ON_KINDS(any_mode_may_follow_any_other);
    return suite_finish();
}
