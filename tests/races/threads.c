// Twins on the order between a rank's threads, for a build with the checker's flags and OpenMP.
// The formatter is kept out, since each mark must stay on its line.
// clang-format off
#include "shared_window.h"

#include <pthread.h>

int omp_get_thread_num(void);

#define THREAD omp_get_thread_num()
#define MINE (table + 1000L * rank)

// The master tells the other rank before all threads have stored.
static void master_is_early(void)
{
#pragma omp parallel num_threads(2)
    {
        ON(0) table[THREAD] = 1; // @master_is_early
        if (is_clean) {
#pragma omp barrier
        }
#pragma omp master
        meet();
    }
    ON(1) sink = table[1]; // @master_is_early
}

static void fetched_by_another(void)
{
    static long fetched;
#pragma omp parallel num_threads(2)
    {
        if (THREAD == 0) { MPI_Get(&fetched, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win); MPI_Win_flush(0, win); } // @fetched
        if (is_clean) {
#pragma omp barrier
        }
        if (THREAD == 1) { usleep(50000); sink = fetched; } // @fetched
    }
}

static void loops(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < 100; i++)
            MINE[i] = i; // @nowait
        if (is_clean) {
#pragma omp barrier
        }
#pragma omp for schedule(static)
        for (int i = 0; i < 100; i++)
            sink = MINE[99 - i]; // @nowait
    }
}

// These have no racy twin.
static void constructs(void)
{
    long *mine = MINE, total = 0;
#pragma omp parallel for schedule(dynamic, 1) num_threads(3) reduction(+ : total)
    for (int i = 0; i < 30; i++)
        total += mine[i] = i;
#pragma omp parallel num_threads(3)
    {
        long copied = 0;
#pragma omp for schedule(static, 1) ordered
        for (int i = 1; i < 12; i++) {
#pragma omp ordered
            mine[i] += mine[i - 1];
        }
#pragma omp sections
        {
#pragma omp section
            mine[1] = mine[20];
#pragma omp section
            mine[2] = mine[21];
        }
#pragma omp single copyprivate(copied)
        copied = mine[3] = mine[1] + mine[2];
        for (int i = 0; i < 10; i++) {
#pragma omp critical
            mine[4] += mine[3] + copied;
#pragma omp critical(named)
            mine[5]++;
#pragma omp atomic
            mine[6]++;
        }
    }
    REQUIRE(total == 435 && mine[3] == 41 && mine[5] == 15 + 30 && mine[6] == 21 + 30);
}

static void tasks(void)
{
    long *mine = MINE;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        for (int i = 0; i < 8; i++) {
            mine[i] = i;
#pragma omp task firstprivate(i) depend(out : mine[i])
            { usleep(500); mine[i]++; }
#pragma omp task firstprivate(i) depend(in : mine[i])
            mine[10 + i] = mine[i];
        }
#pragma omp taskwait
        REQUIRE(mine[17] == 8);
#pragma omp task
        mine[20] = 1; // @task
        usleep(30000); // so that another thread takes it
        if (is_clean) {
#pragma omp taskwait
        }
        sink = mine[20]; // @task
    }
    REQUIRE(mine[20] == 1);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *add(void *word)
{
    if (is_clean)
        pthread_mutex_lock(&mutex);
    ++*(long *)word; // @pthreads
    if (is_clean)
        pthread_mutex_unlock(&mutex);
    return NULL;
}

static void pthreads(void)
{
    pthread_t threads[2];
    *MINE = 1;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add, MINE);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    sink = *MINE;
}

// With GCC, all threads count as one from here on, so it comes last.
static void task_loop(void)
{
    long *mine = MINE;
#pragma omp parallel num_threads(3)
#pragma omp single
    for (int turn = 0; turn < 2; turn++) {
#pragma omp taskloop grainsize(2)
        for (int i = 0; i < 20; i++)
            mine[turn ? i : 19 - i]++;
    }
    REQUIRE(mine[0] == 2);
}

int main(int argc, char **argv)
{
    void (*const twins[])(void) = {master_is_early, fetched_by_another, loops, constructs, tasks, pthreads, task_loop, NULL};
    begin(argc, argv);
    run_all(twins);
    return MPI_Finalize();
}
