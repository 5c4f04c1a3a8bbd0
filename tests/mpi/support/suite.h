// The frame of a test program: start MPI, run cases, finish. Two variables narrow a run:
//   SHMWIN_TEST_CASE  a shell pattern for the names of the cases
//   SHMWIN_TEST_KIND  a shell pattern for the names of the kinds of window, or "private"
#pragma once

#include "tests/mpi/support/window.h"

#define RUN(test) suite_run(#test, test)
#define RUN_ON_KINDS(test) suite_run_on_kinds(#test, test)

// This process in MPI_COMM_WORLD, and its neighbours on a ring.
extern struct world {
    int rank, size, next, previous;
} world;

void suite_start(int thread_level);
void suite_run(const char *name, void (*test)(void));
void suite_run_on_kinds(const char *name, void (*test)(const struct kind *));

// Returns main's exit status, which is a failure if no case ran.
int suite_finish(void);
