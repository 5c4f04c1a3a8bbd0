// What the programs on shared windows have in common. They have two ranks, and are right unless
// their first argument is "racy". The lines of each fault are marked with its name.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 4096 };

#define WORLD MPI_COMM_WORLD
#define ON(who) if (rank == (who))
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

static bool is_clean;
static int rank;
static MPI_Win win;
static long *table; // rank 0 has allocated all of it
static _Thread_local volatile long sink;

static inline void fail(const char *condition)
{
    fprintf(stderr, "rank %d: false: %s\n", rank, condition);
    _exit(EXIT_FAILURE);
}

static inline void meet(void)
{
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    MPI_Win_sync(win);
}

static inline void meet_if_clean(void)
{
    if (is_clean)
        meet();
}

static inline void open_window(void)
{
    MPI_Win_allocate_shared(rank ? 0 : WORDS * sizeof *table, sizeof *table, MPI_INFO_NULL, WORLD,
                            &table, &win);
    MPI_Win_shared_query(win, 0, &(MPI_Aint){0}, &(int){0}, &table);
    MPI_Win_lock_all(0, win);
}

static inline void close_window(void)
{
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

// Gives each of them a new window.
static inline void run_all(void (*const twins[])(void))
{
    for (; *twins; twins++) {
        open_window();
        (*twins)();
        close_window();
    }
}

static inline void begin(int argc, char **argv)
{
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    is_clean = argc < 2 || strcmp(argv[1], "racy") != 0;
    alarm(60);
}
