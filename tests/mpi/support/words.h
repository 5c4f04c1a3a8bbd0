// A window seen as an array of 64-bit words on each rank.
#pragma once

#include <stdint.h>

#include "tests/mpi/support/window.h"

#define WORD sizeof(int64_t)

static inline struct window words_open(const struct kind *kind, int count)
{
    return window_open(kind, (size_t)count * WORD);
}

// With these hints in place of the kind's own.
static inline struct window words_open_with(const char *kind_name, const char *hints, int count)
{
    struct kind hinted = *kind_named(kind_name);
    hinted.hints = hints;
    struct window window = words_open(&hinted, count);
    window.kind = kind_named(kind_name);
    return window;
}

static inline volatile int64_t *own_words(const struct window *window)
{
    return window->base;
}

static inline MPI_Aint word_at(const struct window *window, int rank, int index)
{
    return window_at(window, rank, (size_t)index * WORD);
}

// These three only start an operation, in any epoch.

static inline void word_put(const struct window *window, int rank, int index, const int64_t *value)
{
    MPI_Put(value, 1, MPI_INT64_T, rank, word_at(window, rank, index), 1, MPI_INT64_T, window->win);
}

static inline void word_get(const struct window *window, int rank, int index, int64_t *value)
{
    MPI_Get(value, 1, MPI_INT64_T, rank, word_at(window, rank, index), 1, MPI_INT64_T, window->win);
}

static inline void word_add(const struct window *window, int rank, int index, const int64_t *value)
{
    MPI_Accumulate(value, 1, MPI_INT64_T, rank, word_at(window, rank, index), 1, MPI_INT64_T,
                   MPI_SUM, window->win);
}

// The rest flush, so they need a passive epoch.

static inline void word_write(const struct window *window, int rank, int index, int64_t value)
{
    word_put(window, rank, index, &value);
    MPI_Win_flush(rank, window->win);
}

static inline int64_t word_read(const struct window *window, int rank, int index)
{
    int64_t value = -1;
    word_get(window, rank, index, &value);
    MPI_Win_flush(rank, window->win);
    return value;
}

static inline int64_t word_fetch(const struct window *window, int rank, int index, MPI_Op op,
                                 int64_t operand)
{
    int64_t old = -1;
    MPI_Fetch_and_op(&operand, &old, MPI_INT64_T, rank, word_at(window, rank, index), op,
                     window->win);
    MPI_Win_flush(rank, window->win);
    return old;
}

static inline int64_t word_swap(const struct window *window, int rank, int index, int64_t expected,
                                int64_t value)
{
    int64_t old = -1;
    MPI_Compare_and_swap(&value, &expected, &old, MPI_INT64_T, rank, word_at(window, rank, index),
                         window->win);
    MPI_Win_flush(rank, window->win);
    return old;
}
