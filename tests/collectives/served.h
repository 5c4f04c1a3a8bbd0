// Communicators whose collectives shmwin serves, and the proof of who served a call.
#pragma once

#include "tests/mpi/support/suite.h"

// Checks that shmwin itself makes `count` collectives during `call`. It needs served_start.
#define CHECK_SERVED_CALLS(count, call) \
    do { \
        unsigned long long served_before = served_calls(); \
        CHECK_EQUAL(call, MPI_SUCCESS); \
        CHECK_EQUAL(served_calls() - served_before, count); \
    } while (0)

// By default a shorter MPI_Reduce is Open MPI's.
enum { LEAST_SERVED_REDUCE = 4096 };

// In place of suite_start and suite_finish.
void served_start(int thread_level);
int served_finish(void);

unsigned long long served_calls(void);

// Opens and frees a window with these hints, and checks the mode that it reports.
void served_open_window(MPI_Comm comm, const char *hints, const char *mode);

// A new communicator of all ranks, which has had a window with shmwin_collectives=`mode`.
MPI_Comm served_communicator(const char *mode);
