// Windows of every kind, behind one pair of calls.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

enum { PAGE = 4096 };

enum kind { SHARED, ALLOCATE, CREATE, ALLOC_MEM, REMAP, DYNAMIC };

struct window {
    enum kind kind;
    MPI_Win handle;
    char *base;
};

enum kind kind_named(const char *name);

// Both are collective over MPI_COMM_WORLD.
struct window window_open(enum kind kind, size_t bytes);
void window_close(struct window *window);

// The displacement of the first byte of a rank's memory. Collective.
MPI_Aint window_start(const struct window *window, int rank);

bool window_is_shmwin(const struct window *window);
