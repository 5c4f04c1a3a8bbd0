// The order in which operations, loads and stores take effect.
#include <sched.h>
#include <string.h>

#include "tests/core/support/random.h"
#include "tests/mpi/support/access.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

enum { STEPS = 60, LONGEST = 1100 };

struct step {
    uint64_t sent[LONGEST], got[LONGEST], expected[LONGEST], compare;
};

static void take_step(const struct window *window, struct step *step, uint64_t *model,
                      struct rng *rng)
{
    static const enum call choices[] = {ACCUMULATE, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP,
                                        COMPARE_AND_SWAP};
    static const MPI_Op ops[] = {MPI_SUM, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
    enum call call = choices[rng_below(rng, SHMWIN_COUNT_OF(choices))];
    int first = (int)rng_below(rng, 8), lengths[] = {1, 4, LONGEST - first};
    int count = calls[call].is_single ? 1 : lengths[rng_below(rng, 3)];
    struct access access = access_of(call, step->sent, step->got, count, MPI_UINT64_T, world.next,
                                     word_at(window, world.next, first));
    access.op = calls[call].takes_op ? ops[rng_below(rng, 3U + calls[call].fetches)] : MPI_REPLACE;
    access.compare = &step->compare;
    memset(step, 0, sizeof *step);
    step->compare = model[first];
    for (int i = 0; i < count; i++) {
        uint64_t old = model[first + i], sent = step->sent[i] = rng_next(rng);
        step->expected[i] = calls[call].fetches ? old : 0;
        model[first + i] = access.op == MPI_SUM       ? old + sent
                           : access.op == MPI_BXOR    ? old ^ sent
                           : access.op == MPI_REPLACE ? sent
                                                      : old;
    }
    access_issue(&access, window->win);
}

// Operations that do not commute, short and long, with no flush between them.
static void accumulates_keep_program_order(const struct kind *kind)
{
    static struct step steps[STEPS];
    static struct rng rng = {1};
    uint64_t model[LONGEST] = {0};
    struct window window = words_open(kind, LONGEST);
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        ring_begin(&window, mode);
        for (int i = 0; i < STEPS; i++)
            take_step(&window, &steps[i], model, &rng);
        ring_end(&window, mode);
        for (int i = 0; i < STEPS; i++) {
            check_detail("mode %d, step %d", mode, i);
            CHECK_BYTES(steps[i].got, steps[i].expected, sizeof steps[i].got);
        }
        CHECK_BYTES(window.base, model, sizeof model);
    }
    window_close(&window);
}

// Dekker's pattern: ranks 0 and 1 each raise a flag and then read the other's. With a full fence
// between the two steps, they cannot both miss it.
enum raising { BY_PUT_AND_FLUSH, BY_STORE_AND_FLUSH, BY_STORE_AND_SYNC, BY_ATOMICS, RAISINGS };

enum { FLAG = 8, MEETINGS = 200 };

static int64_t raise_and_look(const struct window *window, enum raising raising, int64_t round)
{
    int other = 1 - world.rank;
    if (raising == BY_ATOMICS) {
        word_fetch(window, world.rank, FLAG, MPI_REPLACE, round);
        return word_fetch(window, other, FLAG, MPI_NO_OP, 0);
    }
    if (raising == BY_PUT_AND_FLUSH) {
        word_write(window, other, FLAG, round);
        return word_read(window, world.rank, FLAG);
    }
    own_words(window)[FLAG] = round;
    if (raising == BY_STORE_AND_FLUSH)
        MPI_Win_flush(other, window->win);
    else
        MPI_Win_sync(window->win);
    return word_read(window, other, FLAG);
}

// Keeps the two ranks within a few instructions of each other.
static void meet(const struct window *side, int64_t round)
{
    volatile int64_t *other;
    MPI_Win_shared_query(side->win, 1 - world.rank, &(MPI_Aint){0}, &(int){0}, (void *)&other);
    own_words(side)[0] = round;
    for (int polls = 1; *other < round; polls++)
        if (polls % 1000 == 0) {
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
            sched_yield();
        }
}

static void one_of_two_flags_is_seen(const struct kind *kind)
{
    struct window window = words_open(kind, FLAG + 1);
    struct window side = words_open(kind_named("noncontig"), 1);
    int64_t round = 0;
    for (enum raising raising = 0; raising < RAISINGS; raising++) {
        check_detail("raising %d", raising);
        MPI_Win_lock_all(0, window.win);
        double deadline = MPI_Wtime() + 0.005;
        do {
            int seen[MEETINGS];
            for (int i = 0; i < MEETINGS; i++) {
                meet(&side, ++round);
                seen[i] = raise_and_look(&window, raising, round) == round;
            }
            MPI_Allreduce(MPI_IN_PLACE, seen, MEETINGS, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
            for (int i = 0; i < MEETINGS; i++)
                CHECK(seen[i]);
        } while (all_go_on(deadline));
        MPI_Win_unlock_all(window.win);
    }
    window_close(&side);
    window_close(&window);
}

// Waits by loads, as the unified model allows, and keeps MPI going for the sake of a queue.
static void await_word(const struct window *window, int index, int64_t value)
{
    while (own_words(window)[index] != value)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Win_sync(window->win);
}

static void a_flag_follows_flushed_data(const struct kind *kind)
{
    enum { COUNT = 1500, READY = 100, TAKEN = 0, DATA = 101 };
    static char data[COUNT * WORD];
    struct window window = words_open(kind, DATA + COUNT);
    MPI_Win_lock_all(0, window.win);
    for (int round = 1; round <= 30; round++) {
        int bytes = round % 2 ? (int)sizeof data : 24;
        if (world.rank == 1) {
            memset(data, round, sizeof data);
            MPI_Put(data, bytes, MPI_BYTE, 0, word_at(&window, 0, DATA), bytes, MPI_BYTE,
                    window.win);
            MPI_Win_flush(0, window.win);
            word_write(&window, 0, READY, round);
            await_word(&window, TAKEN, round);
        } else if (world.rank == 0) {
            await_word(&window, READY, round);
            CHECK_FILLED((int64_t *)window.base + DATA, (unsigned char)round, (size_t)bytes);
            word_write(&window, 1, TAKEN, round);
        }
    }
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

// A polled byte shows only values that were sent, and never goes back to an older one.
static void visible_bytes_stay(const struct kind *kind)
{
    enum { BYTES = 5000, LAST = 200 };
    static uint8_t sent[BYTES], seen[BYTES];
    struct window window = window_open(kind, BYTES);
    volatile uint8_t *own = window.base;
    MPI_Win_lock_all(0, window.win);
    for (int value = 2; world.rank == 1 && value <= LAST; value += 2) {
        memset(sent, value, BYTES);
        struct access access =
            access_of(value % 4 ? ACCUMULATE : PUT, sent, NULL, value % 3 ? BYTES : 23, MPI_UINT8_T,
                      0, window_at(&window, 0, 0));
        access.op = MPI_MAX;
        access_issue(&access, window.win);
        MPI_Win_flush(0, window.win);
    }
    memset(seen, 0, BYTES);
    while (world.rank == 0 && seen[BYTES - 1] != LAST) {
        for (int i = 0; i < BYTES; i += i < 64 ? 1 : 47) {
            uint8_t value = own[i];
            CHECK(value % 2 == 0 && value >= seen[i]);
            seen[i] = value;
        }
        seen[BYTES - 1] = own[BYTES - 1];
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(window.win);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(accumulates_keep_program_order);
    if (world.size == 2) {
        RUN_ON_KINDS(one_of_two_flags_is_seen);
        RUN_ON_KINDS(a_flag_follows_flushed_data);
        RUN_ON_KINDS(visible_bytes_stay);
    }
    return suite_finish();
}
