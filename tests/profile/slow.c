// Programs that are slow or stuck for one reason each. A mark says which line is to blame.
// usage: slow CAUSE
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 1024 };

static int rank, ranks;
static MPI_Win win;
static double word, words[WORDS];

static void tiny(void)
{
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 1000000; i++) {
        MPI_Put(&word, 1, MPI_DOUBLE, 1 - rank, i % WORDS, 1, MPI_DOUBLE, win); // @tiny
        MPI_Win_flush(1 - rank, win);
    }
    MPI_Win_unlock_all(win);
}

static void hot(void)
{
    for (int i = 0; i < 20; i++) {
        if (rank == 0)
            MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win); // @hot
        if (rank == 1 && MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS)
            usleep(20000);
        MPI_Win_unlock(0, win);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void late(void)
{
    for (int i = 0; i < 20; i++) {
        usleep(rank == 1 ? 20000 : 0);
        MPI_Win_fence(0, win); // @late
    }
}

// The window's communicator is served, and the reversed one is left to Open MPI.
static void late_collective(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int i = 0; i < 10; i++) {
        usleep(rank == 1 ? 20000 : 0);
        MPI_Barrier(MPI_COMM_WORLD); // @late_barrier
        usleep(rank == 0 ? 5000 : 0);
        MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_DOUBLE, MPI_SUM, reversed); // @late_sum
    }
    MPI_Comm_free(&reversed);
}

static MPI_Group only(int member)
{
    MPI_Group all, group;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &member, &group);
    return group;
}

static void late_origin(void)
{
    for (int i = 0; i < 20; i++) {
        MPI_Win_post(only(1 - rank), 0, win);
        MPI_Win_start(only(1 - rank), 0, win);
        usleep(rank == 0 ? 20000 : 0);
        MPI_Win_complete(win);
        MPI_Win_wait(win); // @late_origin
    }
}

static void churn(void)
{
    for (int i = 0; i < 3000; i++) {
        MPI_Win step;
        MPI_Win_create(words, sizeof words, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &step); // @churn
        MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, step);
        MPI_Get(&word, 1, MPI_DOUBLE, 1 - rank, 0, 1, MPI_DOUBLE, step);
        MPI_Win_unlock(1 - rank, step);
        MPI_Win_free(&step);
    }
}

static MPI_Win lock_window_on(double *memory)
{
    MPI_Win private;
    MPI_Win_create(memory, sizeof words, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &private);
    MPI_Win_lock_all(0, private);
    return private;
}

static void unlock_and_free(MPI_Win private)
{
    MPI_Win_unlock_all(private);
    MPI_Win_free(&private);
}

static void get_from(double *memory)
{
    MPI_Win private = lock_window_on(memory);
    double got[WORDS];
    for (int i = 0; i < 50000; i++) {
        MPI_Get(got, WORDS, MPI_DOUBLE, 1 - rank, 0, WORDS, MPI_DOUBLE, private); // @detour
        MPI_Win_flush(1 - rank, private);
    }
    unlock_and_free(private);
}

static void detour(void)
{
    get_from(words);
}

static void alloc_mem(void)
{
    double *memory;
    MPI_Alloc_mem(sizeof words, MPI_INFO_NULL, &memory);
    get_from(memory);
    MPI_Free_mem(memory);
}

static void batches(void)
{
    MPI_Win private = lock_window_on(words);
    for (int batch = 0; batch < 1000; batch++) {
        for (int i = 0; i < 100; i++)
            MPI_Put(&word, 1, MPI_DOUBLE, 1 - rank, i, 1, MPI_DOUBLE, private); // @batches
        MPI_Win_flush(1 - rank, private);
    }
    unlock_and_free(private);
}

static void meetings(void)
{
    MPI_Win_fence(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// Each rank gets on by itself, so no delay of one can make it look late.
static void healthy(void)
{
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 20; i++) {
        usleep(20000);
        MPI_Put(words, WORDS, MPI_DOUBLE, 1 - rank, 0, WORDS, MPI_DOUBLE, win); // @healthy
        MPI_Win_flush(1 - rank, win);
    }
    MPI_Win_unlock_all(win);
}

static void killed(void)
{
    late();
    raise(SIGKILL);
}

static MPI_Win open_another(void)
{
    void *base;
    MPI_Win other;
    MPI_Win_allocate(8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &other);
    return other;
}

// Ranks 0 and 1 wait for each other's locks in two windows, 2 for them, and 3 for 2 and them.
static void deadlock(void)
{
    MPI_Win windows[] = {win, open_another()}, third = open_another();
    if (rank < 2)
        MPI_Win_lock(rank ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 3, 0, windows[rank]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < 2)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 3, 0, windows[1 - rank]);
    else if (rank == 2)
        MPI_Win_lock_all(0, win);
    MPI_Win_fence(0, third);
}

// Every wait ends, after the ranks have spoken.
static void slow_groups(void)
{
    if (rank == 0) {
        MPI_Win_post(only(1), 0, win);
        MPI_Win_wait(win);
        MPI_Win_post(only(2), 0, win);
        MPI_Win_wait(win);
    } else {
        sleep(rank == 1 ? 3 : 0);
        MPI_Win_start(only(0), 0, win);
        MPI_Win_complete(win);
    }
}

int main(int argc, char **argv)
{
#define CAUSE(name) \
    { \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } causes[] = {CAUSE(tiny),      CAUSE(hot),
                  CAUSE(late),      CAUSE(late_origin),
                  CAUSE(churn),     CAUSE(detour),
                  CAUSE(healthy),   CAUSE(killed),
                  CAUSE(deadlock),  CAUSE(slow_groups),
                  CAUSE(alloc_mem), CAUSE(batches),
                  CAUSE(meetings),  CAUSE(late_collective)};
    double *base;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_allocate(sizeof words, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win); // @window
    MPI_Win_set_name(win, argc > 2 ? argv[2] : "halo");
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (strcmp(argv[1], causes[i].name) == 0)
            causes[i].run();
    MPI_Win_free(&win);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
