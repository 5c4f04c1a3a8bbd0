#include "tests/bench/operation.h"

#include <stdint.h>
#include <string.h>

#include "tests/bench/collective.h"
#include "tests/bench/fail.h"

static inline void issue_put(const struct work *w, struct extent target)
{
    MPI_Put(w->buffer, w->origin.count, w->origin.type, w->peer, w->at, target.count, target.type,
            w->window.handle);
}

static inline void issue_get(const struct work *w, struct extent target)
{
    MPI_Get(w->buffer, w->origin.count, w->origin.type, w->peer, w->at, target.count, target.type,
            w->window.handle);
}

static inline void issue_add(const struct work *w, struct extent target)
{
    MPI_Accumulate(w->buffer, w->origin.count, w->origin.type, w->peer, w->at, target.count,
                   target.type, MPI_SUM, w->window.handle);
}

// Defines a loop with its body inline: a call through a pointer would show in a 10 ns operation.
#define REPEAT(name, ...) \
    static void name(const struct work *w, long times) \
    { \
        MPI_Win win = w->window.handle; \
        for (long i = 0; i < times; i++) { \
            __VA_ARGS__; \
        } \
    }

#define FLUSHED(name, issue) REPEAT(name, issue(w, w->target); MPI_Win_flush(w->peer, win))

#define LOCKED(name, lock, issue) \
    REPEAT(name, MPI_Win_lock(lock, w->peer, 0, win); issue(w, w->target); \
           MPI_Win_unlock(w->peer, win))

// As array libraries do, builds a datatype for one call and frees it at once.
#define FRESH(name, issue) \
    REPEAT(name, struct extent target = shape_build(&w->shape); issue(w, target); \
           shape_free(&w->shape, &target); MPI_Win_flush(w->peer, win))

FLUSHED(put, issue_put)
FLUSHED(get, issue_get)
FLUSHED(accumulate, issue_add)
FRESH(fresh_put, issue_put)
FRESH(fresh_get, issue_get)
FRESH(fresh_accumulate, issue_add)
LOCKED(lock_put, MPI_LOCK_EXCLUSIVE, issue_put)
LOCKED(lock_get, MPI_LOCK_SHARED, issue_get)
REPEAT(get_local, issue_get(w, w->target); MPI_Win_flush_local(w->peer, win))
REPEAT(lock_all, MPI_Win_lock_all(0, win); MPI_Win_unlock_all(win))

static void put_words(const struct work *w, long times)
{
    MPI_Win win = w->window.handle;
    for (long i = 0; i < times; i++) {
        for (int byte = 0; byte < w->shape.block_bytes; byte += 8)
            MPI_Put(w->buffer + byte, 8, MPI_BYTE, w->peer, w->at + byte, 8, MPI_BYTE, win);
        MPI_Win_flush(w->peer, win);
    }
}

static void fetch_add(const struct work *w, long times)
{
    MPI_Win win = w->window.handle;
    int64_t one = 1, old;
    for (long i = 0; i < times; i++) {
        MPI_Fetch_and_op(&one, &old, MPI_INT64_T, w->peer, w->at, MPI_SUM, win);
        MPI_Win_flush(w->peer, win);
    }
}

// Counts by swapping, so one swap that goes wrong stops the count for good.
static void compare_swap(const struct work *w, long times)
{
    MPI_Win win = w->window.handle;
    for (long i = 0; i < times; i++) {
        int64_t expected = w->done + i, next = expected + 1, old;
        MPI_Compare_and_swap(&next, &expected, &old, MPI_INT64_T, w->peer, w->at, win);
        MPI_Win_flush(w->peer, win);
    }
}

static void fence(const struct work *w, long times)
{
    for (long left = times; left > 0; left--)
        MPI_Win_fence(left == 1 ? MPI_MODE_NOSUCCEED : 0, w->window.handle);
}

static void pscw(const struct work *w, long times)
{
    MPI_Win win = w->window.handle;
    for (long i = 0; i < times; i++) {
        MPI_Win_post(w->partner, 0, win);
        MPI_Win_start(w->partner, 0, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
}

// What a window costs the program's own messages.
static void ping_pong(const struct work *w, long times)
{
    int rank, bytes = w->shape.block_bytes;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long i = 0; i < 2 * times; i++) {
        if (i % 2 == rank % 2)
            MPI_Send(w->buffer, bytes, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(w->buffer, bytes, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void window_life(const struct work *w, long times)
{
    size_t bytes = shape_span(&w->shape);
    for (long i = 0; i < times; i++) {
        struct window window = window_open(w->window.kind, bytes);
        memset(window.base, 1, bytes);
        window_close(&window);
    }
}

// A table that is held once on the node: rank 0 fills it, and every rank looks words up at random.
static void table_life(const struct work *w, long times)
{
    enum { WORDS_PER_LOOKUP = 128 };
    size_t words = shape_span(&w->shape) / sizeof(uint64_t);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long i = 0; i < times; i++) {
        struct window window = window_open(SHARED, rank ? 0 : words * sizeof(uint64_t));
        uint64_t *table, random = (uint64_t)rank;
        MPI_Win_shared_query(window.handle, 0, &(MPI_Aint){0}, &(int){0}, &table);
        for (size_t word = 0; rank == 0 && word < words; word++)
            table[word] = word;
        MPI_Win_fence(0, window.handle);
        for (size_t left = words / WORDS_PER_LOOKUP; left > 0; left--) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            size_t word = (random >> 20) % words;
            if (table[word] != word)
                fail("wrong data", "table_life");
        }
        window_close(&window);
    }
}

const struct operation *operation_named(const char *name)
{
    static const struct operation operations[] = {
        {"put", put, PUTS, true},
        {"get", get, GETS, true},
        {"accumulate", accumulate, ADDS, true},
        {"fresh_put", fresh_put, PUTS, true},
        {"fresh_get", fresh_get, GETS, true},
        {"fresh_accumulate", fresh_accumulate, ADDS, true},
        {"get_local", get_local, GETS, true},
        {"put_words", put_words, PUTS, true},
        {"fetch_add", fetch_add, COUNTS, true},
        {"compare_swap", compare_swap, COUNTS, true},
        {"lock_put", lock_put, PUTS, false},
        {"lock_get", lock_get, GETS, false},
        {"lock_all", lock_all, NOTHING, false},
        {"fence", fence, NOTHING, false},
        {"pscw", pscw, NOTHING, false},
        {"ping_pong", ping_pong, NOTHING, false},
        {"window_life", window_life, NOTHING, false},
        {"table_life", table_life, NOTHING, false},
    };
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(name, operations[i].name) == 0)
            return &operations[i];
    const struct operation *collective = collective_named(name);
    if (!collective)
        fail("unknown operation", name);
    return collective;
}
