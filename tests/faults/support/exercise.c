#include "tests/faults/support/exercise.h"

#include <stdlib.h>
#include <unistd.h>

// Far longer than an origin waits for a target before it looks for another way.
enum { ABSENCE_MICROSECONDS = 20000 };

struct ring {
    const struct window *window;
    int rank, next, previous, words;
    MPI_Aint start; // of the next rank's memory
    uint64_t *sent, *fetched;
};

static uint64_t word_from(int origin, int index)
{
    return UINT64_C(0x9e3779b97f4a7c15) * ((uint64_t)origin << 32 | (uint64_t)(index + 1));
}

static struct ring ring_open(const struct window *window)
{
    struct ring ring = {.window = window, .words = (int)(window->size / sizeof(uint64_t))};
    int ranks;
    MPI_Comm_rank(window->comm, &ring.rank);
    MPI_Comm_size(window->comm, &ranks);
    ring.next = (ring.rank + 1) % ranks;
    ring.previous = (ring.rank + ranks - 1) % ranks;
    ring.start = window_at(window, ring.next, 0);
    ring.sent = check_calloc(2 * (size_t)ring.words, sizeof *ring.sent);
    ring.fetched = ring.sent + ring.words;
    for (int i = 0; i < ring.words; i++)
        ring.sent[i] = word_from(ring.rank, i);
    return ring;
}

static void check_multiples(const uint64_t *words, int count, int origin, uint64_t factor)
{
    for (int i = 0; i < count; i++)
        CHECK_THAT(words[i] == factor * word_from(origin, i),
                   "word %d is not %d times what rank %d sent", i, (int)factor, origin);
}

static void put_under_fence(const struct ring *ring)
{
    MPI_Win win = ring->window->win;
    MPI_Win_fence(0, win);
    MPI_Put(ring->sent, ring->words, MPI_UINT64_T, ring->next, ring->start, ring->words,
            MPI_UINT64_T, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    check_multiples(ring->window->base, ring->words, ring->previous, 1);
    MPI_Barrier(ring->window->comm);
}

// The first word takes the one-element path, and the others the bulk one.
static void double_under_lock(const struct ring *ring)
{
    MPI_Win win = ring->window->win;
    int rest = ring->words - 1;
    uint64_t old;
    MPI_Win_lock(MPI_LOCK_SHARED, ring->next, 0, win);
    MPI_Fetch_and_op(ring->sent, &old, MPI_UINT64_T, ring->next, ring->start, MPI_SUM, win);
    MPI_Accumulate(ring->sent + 1, rest, MPI_UINT64_T, ring->next,
                   ring->start + (MPI_Aint)sizeof old, rest, MPI_UINT64_T, MPI_SUM, win);
    MPI_Win_flush(ring->next, win);
    MPI_Get(ring->fetched, ring->words, MPI_UINT64_T, ring->next, ring->start, ring->words,
            MPI_UINT64_T, win);
    MPI_Win_unlock(ring->next, win);
    check_multiples(&old, 1, ring->rank, 1);
    check_multiples(ring->fetched, ring->words, ring->rank, 2);
}

static void ring_close(struct ring *ring)
{
    MPI_Win win = ring->window->win;
    MPI_Barrier(ring->window->comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, ring->rank, 0, win);
    check_multiples(ring->window->base, ring->words, ring->previous, 2);
    MPI_Win_unlock(ring->rank, win);
    MPI_Barrier(ring->window->comm);
    free(ring->sent);
}

void exercise(const struct window *window)
{
    struct ring ring = ring_open(window);
    put_under_fence(&ring);
    double_under_lock(&ring);
    ring_close(&ring);
}

void exercise_absent_targets(const struct window *window)
{
    struct ring ring = ring_open(window);
    put_under_fence(&ring);
    for (int turn = 0; turn < 2; turn++) {
        if (ring.rank % 2 == turn)
            double_under_lock(&ring);
        else
            usleep(ABSENCE_MICROSECONDS);
        MPI_Barrier(window->comm);
    }
    ring_close(&ring);
}

void exercise_new_window(const struct kind *kind, size_t bytes)
{
    struct window window = window_open(kind, bytes);
    exercise(&window);
    window_close(&window);
}
