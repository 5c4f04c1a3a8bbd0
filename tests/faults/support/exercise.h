// What it takes to call a window working. All of these are collective.
#pragma once

#include "tests/mpi/support/window.h"

// Puts, gets and accumulates every word of the next rank, under fence and under locks, and checks
// both ends. The ranks' sizes must be equal.
void exercise(const struct window *window);

// The same, but each target in turn stays outside MPI for a while as it is accessed.
void exercise_absent_targets(const struct window *window);

// Opens a window on MPI_COMM_WORLD, which shmwin must serve, exercises it and closes it.
void exercise_new_window(const struct kind *kind, size_t bytes);
