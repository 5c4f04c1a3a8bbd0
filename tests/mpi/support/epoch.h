// The modes of synchronisation as data, so that a test can loop over them.
#pragma once

#include "tests/mpi/support/window.h"

enum mode { BY_FENCE, BY_PSCW, BY_LOCK_ALL, BY_SHARED_LOCK, BY_EXCLUSIVE_LOCK, MODE_COUNT };

static inline bool mode_is_passive(enum mode mode)
{
    return mode >= BY_LOCK_ALL;
}

// An epoch in which each rank of MPI_COMM_WORLD accesses the next one. Both calls are collective.
// Loads and stores of a rank's own memory are ordered against the epoch.
void ring_begin(const struct window *window, enum mode mode);
void ring_end(const struct window *window, enum mode mode);

// For the passive modes. BY_LOCK_ALL ignores the target.
int lock_in_mode(const struct window *window, enum mode mode, int target, int assertion);
int unlock_in_mode(const struct window *window, enum mode mode, int target);

// MPI_Win_post and MPI_Win_start for ranks of MPI_COMM_WORLD. The group is freed at once.
int post_to(int count, const int *ranks, int assertion, MPI_Win win);
int start_on(int count, const int *ranks, int assertion, MPI_Win win);
