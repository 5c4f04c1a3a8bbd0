// Ranks race on the memory of rank 0, which joins in with calls of its own.
#include <string.h>

#include "shmem/atomic/stripes.h"
#include "tests/core/support/random.h"
#include "tests/mpi/support/access.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

enum { COUNT = 1400, WIDEST = 32 };

// Short runs cross the first page boundary of a partly remapped window; long ones cross all.
struct span {
    int first, count;
};

static struct span draw_span(struct rng *rng, enum call call)
{
    int first = (int)rng_below(rng, 8);
    if (rng_below(rng, 4) == 0)
        first = COUNT - 16 + first;
    if (calls[call].is_single || rng_below(rng, 2))
        return (struct span){first, calls[call].is_single ? 1 : 1 + (int)rng_below(rng, 8)};
    return (struct span){first, 1 + (int)rng_below(rng, (size_t)(COUNT - first))};
}

static void race_begin(const struct window *window)
{
    MPI_Win_lock_all(0, window->win);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void race_end(const struct window *window)
{
    MPI_Win_unlock_all(window->win);
    window_settle(window);
}

// Each of these counts in its first bytes, exactly.
static const struct counter {
    const char *name;
    MPI_Datatype type;
    size_t size, misalignment;
} counters[] = {
    {"int64_t", MPI_INT64_T, 8, 0},
    {"misaligned int64_t", MPI_INT64_T, 8, 3},
    {"uint16_t", MPI_UINT16_T, 2, 0},
    {"double", MPI_DOUBLE, 8, 0},
    {"misaligned double complex", MPI_C_DOUBLE_COMPLEX, 16, 8},
};

static void encode(const struct counter *counter, char *to, int64_t number)
{
    double real = (double)number;
    if (counter->type == MPI_DOUBLE || counter->type == MPI_C_DOUBLE_COMPLEX)
        memcpy(to, (double[]){real, real}, counter->size);
    else
        memcpy(to, &number, counter->size);
}

// Every other element, in order or shuffled.
static MPI_Datatype alternate(int count, MPI_Datatype element, struct rng *rng)
{
    static int places[COUNT];
    bool shuffles = rng_below(rng, 2);
    for (int i = 0; i < count; i++) {
        int other = shuffles ? (int)rng_below(rng, (size_t)i + 1) : i;
        places[i] = places[other];
        places[other] = 2 * i;
    }
    MPI_Datatype type;
    MPI_Type_create_indexed_block(count, 1, places, element, &type);
    MPI_Type_commit(&type);
    return type;
}

static void add_ones(const struct window *window, const struct counter *counter, char *ones,
                     int64_t *added, struct rng *rng)
{
    static const enum call adders[] = {ACCUMULATE,      GET_ACCUMULATE, RACCUMULATE,
                                       RGET_ACCUMULATE, FETCH_AND_OP,   FETCH_AND_OP};
    static char results[COUNT * WIDEST];
    enum call call = adders[rng_below(rng, SHMWIN_COUNT_OF(adders))];
    struct span span = draw_span(rng, call);
    int stride = span.count > 2 && rng_below(rng, 4) == 0 ? 2 : 1, count = span.count / stride;
    size_t offset = counter->misalignment + (size_t)span.first * counter->size;
    struct access access =
        access_of(call, ones, results, count, counter->type, 0, window_at(window, 0, offset));
    if (stride > 1) {
        access.type = alternate(count, counter->type, rng);
        access.count = 1;
    }
    access_issue(&access, window->win);
    if (stride > 1)
        MPI_Type_free(&access.type);
    if (calls[call].fetches)
        MPI_Win_flush_local(0, window->win);
    for (int i = 0; i < count; i++)
        added[span.first + i * stride]++;
}

static void race_to_add(const struct kind *kind, const struct counter *counter)
{
    static char ones[COUNT * WIDEST], expected[COUNT * WIDEST];
    int64_t added[COUNT] = {0};
    struct rng rng = {(uint64_t)world.rank};
    check_detail("%s", counter->name);
    for (size_t i = 0; i < COUNT; i++)
        encode(counter, ones + i * counter->size, 1);

    struct window window = window_open(kind, counter->misalignment + COUNT * counter->size);
    race_begin(&window);
    double deadline = race_deadline();
    do
        add_ones(&window, counter, ones, added, &rng);
    while (MPI_Wtime() < deadline);
    race_end(&window);

    MPI_Allreduce(MPI_IN_PLACE, added, COUNT, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (size_t i = 0; i < COUNT; i++)
        encode(counter, expected + i * counter->size, added[i]);
    if (world.rank == 0)
        CHECK_BYTES((char *)window.base + counter->misalignment, expected, COUNT * counter->size);
    window_close(&window);
}

static void no_update_is_lost_between_calls(const struct kind *kind)
{
    for (int i = 0; i < COUNT_OF(counters); i++)
        race_to_add(kind, &counters[i]);
}

// Returns false if a compare-and-swap lost.
static bool draw_tickets(const struct window *window, enum call call, struct span span,
                         int64_t *ones, int64_t *tickets)
{
    if (call == COMPARE_AND_SWAP) {
        tickets[0] = word_fetch(window, 0, span.first, MPI_NO_OP, 0);
        return word_swap(window, 0, span.first, tickets[0], tickets[0] + 1) == tickets[0];
    }
    struct access access =
        access_of(call, ones, tickets, span.count, MPI_INT64_T, 0, word_at(window, 0, span.first));
    access_issue(&access, window->win);
    MPI_Win_flush_local(0, window->win);
    return true;
}

// If fetch and update are one step, n increments of a word return each of 0 to n - 1 once.
static void every_ticket_is_drawn_once(const struct kind *kind)
{
    static const enum call drawers[] = {GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP};
    int64_t ones[COUNT], tickets[COUNT], drawn[COUNT] = {0}, sums[COUNT] = {0};
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    struct rng rng = {(uint64_t)world.rank};
    struct window window = words_open(kind, COUNT);
    race_begin(&window);
    double deadline = race_deadline();
    do {
        enum call call = drawers[rng_below(&rng, SHMWIN_COUNT_OF(drawers))];
        struct span span = draw_span(&rng, call);
        bool won = draw_tickets(&window, call, span, ones, tickets);
        for (int i = 0; won && i < span.count; i++) {
            drawn[span.first + i]++;
            sums[span.first + i] += tickets[i];
        }
    } while (MPI_Wtime() < deadline);
    race_end(&window);

    MPI_Allreduce(MPI_IN_PLACE, drawn, COUNT, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, sums, COUNT, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; world.rank == 0 && i < COUNT; i++) {
        CHECK_EQUAL(own_words(&window)[i], drawn[i]);
        CHECK_EQUAL(sums[i], drawn[i] * (drawn[i] - 1) / 2);
    }
    window_close(&window);
}

static const struct wide {
    const char *name;
    MPI_Datatype type;
    size_t size, extent, misalignment;
} wides[] = {
    {"int64_t across cache lines", MPI_INT64_T, 8, 8, 4},
    {"double complex", MPI_C_DOUBLE_COMPLEX, 16, 16, 0},
    {"double and int", MPI_DOUBLE_INT, 12, 16, 8},
};

// All bytes of a value are equal, so a mixture of two values shows.
static void race_to_replace(const struct kind *kind, const struct wide *wide)
{
    static const enum call swappers[] = {ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP};
    enum { MOST = 16 };
    char sent[MOST * WIDEST], got[MOST * WIDEST] = {0};
    struct rng rng = {(uint64_t)world.rank};
    check_detail("%s", wide->name);
    struct window window = window_open(kind, wide->misalignment + MOST * wide->extent);
    race_begin(&window);
    double deadline = race_deadline();
    do {
        enum call call = swappers[rng_below(&rng, SHMWIN_COUNT_OF(swappers))];
        size_t count = calls[call].is_single ? 1 : 1 + rng_below(&rng, MOST);
        size_t offset = wide->misalignment + rng_below(&rng, MOST - count + 1) * wide->extent;
        memset(sent, (int)rng_below(&rng, 100), sizeof sent);
        struct access access =
            access_of(call, sent, got, (int)count, wide->type, 0, window_at(&window, 0, offset));
        access.op = calls[call].fetches && rng_below(&rng, 2) ? MPI_NO_OP : MPI_REPLACE;
        access_issue(&access, window.win);
        MPI_Win_flush_local(0, window.win);
        for (const char *value = got; value < got + count * wide->extent; value += wide->extent)
            CHECK_FILLED(value, (unsigned char)value[0], wide->size);
    } while (MPI_Wtime() < deadline);
    race_end(&window);
    window_close(&window);
}

static void no_element_is_torn(const struct kind *kind)
{
    for (int i = 0; i < COUNT_OF(wides); i++)
        race_to_replace(kind, &wides[i]);
}

// Open MPI lets two ints replace a pair. This one lies across two granules of the stripes.
static void a_pair_replaced_by_its_parts_is_not_torn(const struct kind *kind)
{
    const size_t offset = SHMWIN_GRANULE - sizeof(int);
    struct window window = window_open(kind, offset + 2 * sizeof(int));
    MPI_Aint disp = window_at(&window, 0, offset);
    int pair[2], step = 0;
    race_begin(&window);
    for (double deadline = race_deadline(); step == 0 || MPI_Wtime() < deadline; step++) {
        pair[0] = pair[1] = step;
        if (world.rank % 2)
            MPI_Accumulate(pair, 2, MPI_INT, 0, disp, 1, MPI_2INT, MPI_REPLACE, window.win);
        else
            MPI_Fetch_and_op(NULL, pair, MPI_2INT, 0, disp, MPI_NO_OP, window.win);
        MPI_Win_flush_local(0, window.win);
        CHECK_EQUAL(pair[0], pair[1]);
    }
    race_end(&window);
    window_close(&window);
}

// Programs take such a lock by compare-and-swap and release it by MPI_REPLACE.
static void atomics_make_a_mutex(const struct kind *kind)
{
    enum { MUTEX, COUNTER };
    struct window window = words_open(kind, 2);
    int64_t steps = 0;
    race_begin(&window);
    for (double deadline = race_deadline(); steps == 0 || MPI_Wtime() < deadline; steps++) {
        while (word_swap(&window, 0, MUTEX, 0, world.rank + 1) != 0)
            ;
        word_write(&window, 0, COUNTER, word_read(&window, 0, COUNTER) + 1);
        CHECK_EQUAL(word_fetch(&window, 0, MUTEX, MPI_REPLACE, 0), world.rank + 1);
    }
    race_end(&window);
    CHECK_EQUAL(sum_of_all(own_words(&window)[COUNTER]), sum_of_all(steps));
    window_close(&window);
}

// Each rank owns one byte in every group of world.size bytes, and rank 0 stores to its own. A
// write that restores a neighbour's old value undoes that neighbour's step.
static void neighbouring_bytes_are_never_rewritten(const struct kind *kind)
{
    enum { BLOCKS = 70 };
    uint8_t values[BLOCKS], step = 0;
    MPI_Datatype comb;
    MPI_Type_vector(BLOCKS, 1, world.size, MPI_UINT8_T, &comb);
    MPI_Type_commit(&comb);
    struct window window = window_open(kind, BLOCKS * (size_t)world.size);
    MPI_Aint disp = window_at(&window, 0, (size_t)world.rank);
    volatile uint8_t *own = window.base;
    race_begin(&window);
    for (double deadline = race_deadline(); step == 0 || MPI_Wtime() < deadline; step++) {
        if (world.rank == 0) {
            for (size_t i = 0; i < BLOCKS; i++)
                CHECK_EQUAL(own[i * (size_t)world.size]++, step);
            MPI_Win_flush_all(window.win);
            continue;
        }
        MPI_Get(values, BLOCKS, MPI_UINT8_T, 0, disp, 1, comb, window.win);
        MPI_Win_flush(0, window.win);
        CHECK_FILLED(values, step, BLOCKS);
        memset(values, step % 3 ? 1 : step + 1, BLOCKS);
        if (step % 3 == 0)
            MPI_Put(values, BLOCKS, MPI_UINT8_T, 0, disp, 1, comb, window.win);
        else if (step % 3 == 1)
            MPI_Accumulate(values, BLOCKS, MPI_UINT8_T, 0, disp, 1, comb, MPI_SUM, window.win);
        for (MPI_Aint i = 0; step % 3 == 2 && i < BLOCKS; i++)
            MPI_Accumulate(values, 1, MPI_UINT8_T, 0, disp + i * world.size, 1, MPI_UINT8_T,
                           MPI_SUM, window.win);
        MPI_Win_flush(0, window.win);
    }
    race_end(&window);
    MPI_Type_free(&comb);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(no_update_is_lost_between_calls);
    RUN_ON_KINDS(every_ticket_is_drawn_once);
    RUN_ON_KINDS(no_element_is_torn);
    RUN_ON_KINDS(a_pair_replaced_by_its_parts_is_not_torn);
    RUN_ON_KINDS(atomics_make_a_mutex);
    RUN_ON_KINDS(neighbouring_bytes_are_never_rewritten);
    return suite_finish();
}
