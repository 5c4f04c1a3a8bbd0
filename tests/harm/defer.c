// Which operations on private memory are complete when their call returns.
#include <fenv.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "tests/faults/support/confine.h"
#include "tests/harm/counter.h"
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
    count_arrivals(kind, "shmwin_defer= Writes", &results, &puts);
    CHECK(world.rank != 0 || (results == ROUNDS && puts < ROUNDS));
    count_arrivals(kind, NULL, &results, &puts);
    CHECK(world.rank != 0 || (results == ROUNDS && puts == ROUNDS));
    count_arrivals(kind, "shmwin_defer=all", &results, &puts);
    CHECK(world.rank != 0 || results < ROUNDS);
}

// Rank 0 writes a burst of words, never flushes remotely, and tells rank 1 by a message or a
// collective.
static void writes_arrive_before_a_later_message(const struct kind *kind)
{
    enum { WORDS = 20, MESSAGES = 400 };
    if (kind->memory != MEMORY_HEAP)
        return;
    struct window window = words_open(kind, WORDS);
    MPI_Win_lock_all(0, window.win);
    for (int64_t round = 1; round <= MESSAGES; round++) {
        for (int word = 0; world.rank == 0 && word < WORDS; word++) {
            if (round % 2)
                word_put(&window, 1, word, &round);
            else
                word_add(&window, 1, word, &(int64_t){1});
        }
        int nothing = 0;
        if (round > MESSAGES * 4 / 5)
            MPI_Reduce(&round, &(int64_t){0}, 1, MPI_INT64_T, MPI_SUM, 1, MPI_COMM_WORLD);
        else if (round > MESSAGES * 3 / 5)
            MPI_Bcast(&nothing, 1, MPI_INT, 0, MPI_COMM_WORLD);
        else if (round > MESSAGES * 2 / 5)
            MPI_Barrier(MPI_COMM_WORLD);
        else if (world.rank == 0)
            tell(1);
        else
            hear(0);
        if (world.rank == 0) {
            hear(1);
        } else {
            CHECK_EQUAL(own_words(&window)[WORDS - 1], round);
            tell(0);
        }
    }
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

// There are rounds enough for shmwin to try both of its ways. Rank 1 waits in MPI.
static void long_runs_need_no_flush(const struct kind *kind)
{
    enum { ROUNDS_PER_COUNT = 150 };
    static const int counts[] = {127, 128, 300, 2048, 5000, 8191, 8192};
    static int64_t sent[8192], got[8192];
    if (kind->memory != MEMORY_HEAP)
        return;
    struct window window = words_open(kind, COUNT_OF(sent));
    MPI_Aint start = word_at(&window, 1, 0);
    MPI_Win_lock_all(0, window.win);
    for (int round = 0; round < ROUNDS_PER_COUNT * COUNT_OF(counts); round++) {
        int count = counts[round / ROUNDS_PER_COUNT];
        for (int i = 0; i < count; i++)
            sent[i] = round * 10000 + i;
        if (world.rank == 0) {
            feclearexcept(FE_ALL_EXCEPT);
            MPI_Put(sent, count, MPI_INT64_T, 1, start, count, MPI_INT64_T, window.win);
            MPI_Get(got, count, MPI_INT64_T, 1, start, count, MPI_INT64_T, window.win);
            CHECK_EQUAL(fetestexcept(FE_ALL_EXCEPT), 0); // a program may trap them
            CHECK_BYTES(got, sent, (size_t)count * WORD);
            tell(1);
            hear(1);
        } else {
            hear(0);
            CHECK_BYTES(window.base, sent, (size_t)count * WORD);
            tell(0);
        }
    }
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

// Rank 1 is outside MPI until rank 0's puts have returned.
static void a_put_does_not_wait_for_its_target(void)
{
    static const int64_t zeros[128];
    struct window signal;
    _Atomic int *counter = counter_open(&signal);
    struct window window = words_open(kind_named("create_heap"), 1 + COUNT_OF(zeros));
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.win);
    if (world.rank == 0) {
        counter_await(counter, 1);
        MPI_Put(zeros, COUNT_OF(zeros), MPI_INT64_T, 1, word_at(&window, 1, 1), COUNT_OF(zeros),
                MPI_INT64_T, window.win);
        word_put(&window, 1, 0, &(int64_t){7});
        ++*counter;
        MPI_Win_flush_local(1, window.win);
        ++*counter;
    } else {
        ++*counter;
        counter_await(counter, 2);
        usleep(10000);
        CHECK(*counter == 2 || own_words(&window)[0] == 7); // the local flush completes it
    }
    MPI_Win_unlock_all(window.win);
    window_close(&window);
    window_close(&signal);
}

// Each rank in turn loses process_vm_* for good, and finds out in a put to a target outside MPI.
// After that many puts, the next one takes the lane whatever its size.
static void a_put_that_meets_a_denial_does_not_wait(void)
{
    enum { WORDS = 512, PUTS_BEFORE = 132 };
    static int64_t sent[WORDS];
    struct window signal;
    _Atomic int *counter = counter_open(&signal);
    struct window window = words_open(kind_named("create_heap"), WORDS);
    MPI_Aint start = word_at(&window, world.next, 0);
    for (int origin = 0; origin < 2; origin++) {
        int count = origin ? WORDS : 1;
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window.win);
        for (int put = 0; world.rank == origin && put < PUTS_BEFORE; put++)
            MPI_Put(sent, count, MPI_INT64_T, world.next, start, count, MPI_INT64_T, window.win);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world.rank == origin) {
            counter_await(counter, 2 * origin + 1);
            confine_deny_call(SYS_process_vm_readv);
            confine_deny_call(SYS_process_vm_writev);
            sent[count - 1] = 7;
            MPI_Put(sent, count, MPI_INT64_T, world.next, start, count, MPI_INT64_T, window.win);
        }
        ++*counter;
        counter_await(counter, 2 * origin + 2);
        MPI_Win_unlock_all(window.win);
        window_settle(&window);
        CHECK(world.rank == origin || own_words(&window)[count - 1] == 7);
    }
    window_close(&window);
    window_close(&signal);
}

static void it_is_reported(void)
{
    struct window window = words_open(kind_named("create_heap"), 1);
    CHECK_HINT(window.win, "shmwin_defer", "none");
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    if (!getenv("OMPI_MCA_osc_shmwin_process_vm")) {
        RUN_ON_KINDS(the_hint_decides);
        RUN_ON_KINDS(long_runs_need_no_flush);
    }
    RUN_ON_KINDS(writes_arrive_before_a_later_message);
    RUN(a_put_does_not_wait_for_its_target);
    RUN(it_is_reported);
    RUN(a_put_that_meets_a_denial_does_not_wait);
    return suite_finish();
}
