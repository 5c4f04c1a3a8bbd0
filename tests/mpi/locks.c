// Passive-target locks: whom they exclude, whom they must not, and what the flushes complete.
#include <string.h>

#include "tests/core/support/random.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

// Writers keep two words equal. The last put is left to the unlock.
static int64_t read_or_write_pair(const struct window *window, enum mode mode, int target)
{
    lock_in_mode(window, mode, target, 0);
    int64_t first = word_read(window, target, 0), next = first + 1;
    CHECK_EQUAL(word_read(window, target, 1), first);
    if (mode == BY_EXCLUSIVE_LOCK) {
        word_write(window, target, 0, next);
        word_put(window, target, 1, &next);
    }
    unlock_in_mode(window, mode, target);
    return mode == BY_EXCLUSIVE_LOCK;
}

// Runs of one mode let a lock settle into a bias that the next run must overturn.
static void readers_and_writers_race(const struct kind *kind)
{
    struct window window = words_open(kind, 2);
    struct rng rng = {(uint64_t)world.rank};
    int64_t writes = 0;
    double deadline = race_deadline();
    do {
        enum mode mode = BY_LOCK_ALL + (enum mode)rng_below(&rng, 3);
        int target = rng_below(&rng, 4) ? 0 : world.size - 1;
        for (size_t run = 1 + rng_below(&rng, 20); run > 0; run--)
            writes += read_or_write_pair(&window, mode, target);
    } while (MPI_Wtime() < deadline);
    window_settle(&window);
    CHECK_EQUAL(sum_of_all(own_words(&window)[1]), sum_of_all(writes));
    window_close(&window);
}

// Rank 1 changes a word of rank 0 and changes it back; rank 0 loads it under a lock of its own.
static void hold_against(const struct window *window, enum mode held, enum mode wanted)
{
    check_detail("mode %d held, %d wanted", held, wanted);
    if (world.rank == 1) {
        lock_in_mode(window, held, 0, 0);
        word_write(window, 0, 0, 1);
        tell(0);
        dawdle();
        word_write(window, 0, 0, 0);
        unlock_in_mode(window, held, 0);
    } else if (world.rank == 0) {
        hear(1);
        lock_in_mode(window, wanted, 0, 0);
        CHECK_EQUAL(own_words(window)[0], 0);
        unlock_in_mode(window, wanted, 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void own_lock_is_held_on_return(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (enum mode held = BY_LOCK_ALL; held < MODE_COUNT; held++)
        for (enum mode wanted = BY_LOCK_ALL; wanted < MODE_COUNT; wanted++)
            if (held == BY_EXCLUSIVE_LOCK || wanted == BY_EXCLUSIVE_LOCK)
                hold_against(&window, held, wanted);
    window_close(&window);
}

// Wherever MPI_Win_shared_query gives an address, locks guard plain loads and stores too.
static void locks_guard_loads_and_stores(const struct kind *kind)
{
    if (kind->flavor == MPI_WIN_FLAVOR_DYNAMIC || kind_is_private(kind))
        return;
    struct window window = words_open(kind, 1);
    volatile int64_t *counter;
    MPI_Win_shared_query(window.win, 0, &(MPI_Aint){0}, &(int){0}, (void *)&counter);
    CHECK(counter);
    int64_t steps = 0;
    for (double deadline = race_deadline(); steps == 0 || MPI_Wtime() < deadline; steps++) {
        lock_in_mode(&window, BY_EXCLUSIVE_LOCK, 0, 0);
        *counter = *counter + 1;
        unlock_in_mode(&window, BY_EXCLUSIVE_LOCK, 0);
    }
    window_settle(&window);
    CHECK_EQUAL(*counter, sum_of_all(steps));
    window_close(&window);
}

// Each barrier would deadlock if the locks held across it excluded each other.
static void compatible_locks_are_held_together(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    struct window other = words_open(kind_named("allocate"), 1);
    enum mode shared = world.rank % 2 ? BY_LOCK_ALL : BY_SHARED_LOCK;
    lock_in_mode(&window, shared, 0, 0);
    word_fetch(&window, 0, 0, MPI_SUM, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(word_read(&window, 0, 0), world.size);
    unlock_in_mode(&window, shared, 0);
    MPI_Barrier(MPI_COMM_WORLD);

    lock_in_mode(&window, BY_EXCLUSIVE_LOCK, world.next, 0);
    lock_in_mode(&other, BY_EXCLUSIVE_LOCK, world.rank, 0);
    word_write(&window, world.next, 0, -1);
    MPI_Barrier(MPI_COMM_WORLD);
    unlock_in_mode(&window, BY_EXCLUSIVE_LOCK, world.next);
    unlock_in_mode(&other, BY_EXCLUSIVE_LOCK, world.rank);
    window_close(&other);
    window_close(&window);
}

static void one_rank_locks_many_targets(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    int64_t one = 1;
    for (int rank = 0; rank < world.size; rank++)
        lock_in_mode(&window, (rank + world.rank) % 2 ? BY_SHARED_LOCK : BY_EXCLUSIVE_LOCK, rank,
                     0);
    for (int rank = 0; rank < world.size; rank++)
        word_add(&window, rank, 0, &one);
    MPI_Win_flush_local_all(window.win);
    for (int i = 0; i < world.size; i++) {
        int rank = (world.rank + i) % world.size;
        word_add(&window, rank, 0, &one);
        MPI_Win_unlock(rank, window.win);
    }
    window_settle(&window);
    CHECK_EQUAL(own_words(&window)[0], 2 * world.size);
    window_close(&window);
}

// Rank 0 keeps its shared lock until rank 2 has had one, while rank 1 waits for an exclusive one.
static void waiting_writer_blocks_no_reader(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (enum mode mode = BY_LOCK_ALL; mode <= BY_SHARED_LOCK; mode++) {
        if (world.rank == 0)
            lock_in_mode(&window, mode, 0, 0);
        int64_t before = world.rank == 0 ? word_read(&window, 0, 0) : 0;
        MPI_Barrier(MPI_COMM_WORLD);
        if (world.rank == 0) {
            hear(2);
            CHECK_EQUAL(word_read(&window, 0, 0), before);
            unlock_in_mode(&window, mode, 0);
        } else if (world.rank == 1) {
            lock_in_mode(&window, BY_EXCLUSIVE_LOCK, 0, 0);
            word_fetch(&window, 0, 0, MPI_SUM, 1);
            unlock_in_mode(&window, BY_EXCLUSIVE_LOCK, 0);
        } else if (world.rank == 2) {
            dawdle();
            lock_in_mode(&window, mode, 0, 0);
            word_read(&window, 0, 0);
            unlock_in_mode(&window, mode, 0);
            tell(0);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    window_close(&window);
}

// The readers' holds overlap nearly all the time, and end only once the writer has had its turn.
static void readers_do_not_starve_a_writer(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    if (world.rank == 0) {
        dawdle();
        lock_in_mode(&window, BY_EXCLUSIVE_LOCK, 0, 0);
        word_write(&window, 0, 0, 1);
        unlock_in_mode(&window, BY_EXCLUSIVE_LOCK, 0);
    }
    enum mode mode = world.rank % 2 ? BY_LOCK_ALL : BY_SHARED_LOCK;
    for (int64_t written = 0; !written;) {
        lock_in_mode(&window, mode, 0, 0);
        written = word_read(&window, 0, 0);
        usleep(500 + 130 * (unsigned)world.rank);
        unlock_in_mode(&window, mode, 0);
    }
    window_close(&window);
}

static void nocheck_locks_complete_and_leave_no_trace(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    int64_t one = 1;
    for (enum mode mode = BY_LOCK_ALL; mode < MODE_COUNT; mode++) {
        lock_in_mode(&window, mode, world.next, MPI_MODE_NOCHECK);
        word_add(&window, world.next, 0, &one);
        unlock_in_mode(&window, mode, world.next);
        window_settle(&window);
        CHECK_EQUAL(own_words(&window)[0], mode - BY_LOCK_ALL + 1);
        ring_begin(&window, BY_EXCLUSIVE_LOCK);
        ring_end(&window, BY_EXCLUSIVE_LOCK);
    }
    window_close(&window);
}

static void flushes_complete_what_they_promise(const struct kind *kind)
{
    enum { COUNT = 600 };
    struct window window = words_open(kind, COUNT);
    int64_t buffer[COUNT];
    MPI_Aint disp = word_at(&window, world.next, 0);
    MPI_Win_lock_all(0, window.win);
    for (int round = 1; round <= 4; round++) {
        bool of_all = round % 2;
        int count = round <= 2 ? 1 : COUNT;
        size_t bytes = (size_t)count * WORD;
        memset(buffer, round, bytes);
        MPI_Put(buffer, count, MPI_INT64_T, world.next, disp, count, MPI_INT64_T, window.win);
        of_all ? MPI_Win_flush_local_all(window.win) : MPI_Win_flush_local(world.next, window.win);
        explicit_bzero(buffer, bytes);
        of_all ? MPI_Win_flush_all(window.win) : MPI_Win_flush(world.next, window.win);
        window_settle(&window);
        CHECK_FILLED(window.base, (unsigned char)round, bytes);

        MPI_Get(buffer, count, MPI_INT64_T, world.next, disp, count, MPI_INT64_T, window.win);
        of_all ? MPI_Win_flush_local_all(window.win) : MPI_Win_flush_local(world.next, window.win);
        CHECK_FILLED(buffer, (unsigned char)round, bytes);
        window_settle(&window);
    }
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(readers_and_writers_race);
    RUN_ON_KINDS(locks_guard_loads_and_stores);
    RUN_ON_KINDS(compatible_locks_are_held_together);
    RUN_ON_KINDS(one_rank_locks_many_targets);
    RUN_ON_KINDS(nocheck_locks_complete_and_leave_no_trace);
    RUN_ON_KINDS(flushes_complete_what_they_promise);
    if (world.size >= 2)
        RUN_ON_KINDS(own_lock_is_held_on_return);
    if (world.size >= 3) {
        RUN_ON_KINDS(waiting_writer_blocks_no_reader);
        RUN_ON_KINDS(readers_do_not_starve_a_writer);
    }
    return suite_finish();
}
