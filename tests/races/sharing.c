// Twins on loads and stores in a shared window, for a build with the checker's flags.
// The formatter is kept out, since each mark must stay on its line.
// clang-format off
#include "shared_window.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

static long own[WORDS];
static const char *program;

// The same two lines lack only MPI_Win_sync at first.
static void worse_later(void)
{
    for (int step = 0; step < 6; step++) {
        table[rank] = step; // @worse_later
        MPI_Barrier(WORLD);
        sink = table[1 - rank]; // @worse_later
        if (is_clean || step < 3)
            MPI_Barrier(WORLD);
    }
}

static void from_file(void)
{
    FILE *stream = fopen(program, "r");
    int fd = open(program, O_RDONLY);
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, program, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    ON(0) REQUIRE(read(fd, table, 64) == 64); // @read
    ON(0) REQUIRE(fread(table + 8, 8, 8, stream) == 8); // @fread
    ON(0) MPI_File_read(file, table + 16, 8, MPI_LONG, MPI_STATUS_IGNORE); // @mpi_file
    ON(0) snprintf((char *)(table + 24), 64, "%d words", WORDS); // @snprintf
    ON(0) strncpy((char *)(table + 32), program, 64); // @strncpy
    meet_if_clean();
    ON(1) sink = table[7]; // @read
    ON(1) sink = table[15]; // @fread
    ON(1) sink = table[23]; // @mpi_file
    ON(1) sink = table[24]; // @snprintf
    ON(1) sink = table[39]; // @strncpy
    ON(1) sink = table[40];
    MPI_File_close(&file);
    fclose(stream);
    close(fd);
}

static void collective_buffers(void)
{
    MPI_Reduce(own, table, 4, MPI_LONG, MPI_SUM, 0, WORLD); // @reduce
    meet_if_clean();
    ON(1) sink = table[3]; // @reduce
    MPI_Gatherv(own, 1, MPI_LONG, table, (int[]){1, 1}, (int[]){10, 20}, MPI_LONG, 0, WORLD); // @gatherv
    ON(1) sink = table[is_clean ? 19 : 20]; // @gatherv
}

// The datatype is gone when the message arrives.
static void message_with_gaps(void)
{
    MPI_Datatype comb;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Type_vector(50, 1, 2, MPI_LONG, &comb);
    MPI_Type_commit(&comb);
    ON(0) MPI_Irecv(table, 1, comb, 1, 0, WORLD, &request); // @gaps
    MPI_Type_free(&comb);
    ON(1) MPI_Send(own, 40, MPI_LONG, 0, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ON(1) sink = table[is_clean ? 77 : 78]; // @gaps
    ON(1) sink = table[80];
}

static void empty_collective(void)
{
    ON(0) table[0] = 1; // @empty_collective
    MPI_Win_sync(win);
    MPI_Bcast(own, is_clean, MPI_LONG, 0, WORLD);
    MPI_Win_sync(win);
    ON(1) sink = table[0]; // @empty_collective
}

static void after_ibarrier(void)
{
    MPI_Request request;
    ON(is_clean ? 0 : -1) table[0] = 1;
    MPI_Ibarrier(WORLD, &request);
    ON(is_clean ? -1 : 0) table[0] = 1; // @after_ibarrier
    MPI_Win_sync(win);
    ON(1) usleep(20000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_sync(win);
    ON(1) sink = table[0]; // @after_ibarrier
}

static void volatile_data(void)
{
    volatile long *data = table;
    for (int turn = 0; turn < 2; turn++) {
        ON(turn) for (int i = 0; i < 100; i++) *data += 1; // @volatile_sum
        is_clean ? meet() : (void)usleep(20000);
    }
    meet();
    ON(0) for (int i = 0; i < WORDS; i++) data[i] = i; // @volatile_array
    meet_if_clean();
    ON(1) for (int i = 0; i < WORDS; i++) sink = data[i]; // @volatile_array
}

// Two ranks hand a volatile word back and forth, and with it the data.
static void volatile_turns(void)
{
    volatile long *turn = table;
    for (int i = rank; i < 60; i += 2) {
        while (*turn != i)
            sched_yield();
        table[100]++;
        *turn += 1;
    }
}

static void atomic_and_plain(void)
{
    ON(0) __atomic_fetch_add(table, 1, __ATOMIC_RELAXED); // @atomic_and_plain
    ON(1) sink = is_clean ? __atomic_load_n(table, __ATOMIC_RELAXED) : table[0]; // @atomic_and_plain
}

static void relaxed_flag(void)
{
    ON(0) table[9] = 1; // @relaxed_flag
    if (is_clean)
        __atomic_thread_fence(__ATOMIC_RELEASE);
    ON(0) __atomic_store_n(table, 1, __ATOMIC_RELAXED);
    while (!__atomic_load_n(table, __ATOMIC_RELAXED))
        sched_yield();
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    ON(1) sink = table[9]; // @relaxed_flag
}

static void spin_lock(void)
{
    for (int i = 0; i < 50; i++) {
        while (!__atomic_compare_exchange_n(table, &(long){0}, 1, true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            sched_yield();
        table[9]++;
        __atomic_store_n(table, 0, __ATOMIC_RELEASE);
    }
}

// The reader finds the first flag set, has to wait for the second, and gets the third by a put.
static void plain_flags(void)
{
    for (int i = 0; i < 3; i++) {
        ON(i == 1 ? 0 : 1) usleep(10000);
        ON(0) { table[100 + i] = 1; MPI_Win_sync(win); }
        ON(i < 2 ? 0 : -1) { table[i] = 1; MPI_Win_sync(win); }
        ON(i < 2 ? -1 : 0) { MPI_Put(&(long){1}, 1, MPI_LONG, 0, i, 1, MPI_LONG, win); MPI_Win_flush(0, win); }
        while (rank == 1 && !table[i])
            MPI_Win_sync(win);
        MPI_Win_sync(win);
        ON(1) sink = table[100 + i];
        meet();
    }
}

static void timed_waits(void)
{
    struct { sem_t ready; pthread_mutex_t mutex; pthread_cond_t changed; long first, second; } *box = (void *)table;
    struct timespec limit = {time(NULL) + 50, 0};
    pthread_mutexattr_t of_mutex;
    pthread_condattr_t of_condition;
    pthread_mutexattr_init(&of_mutex);
    pthread_mutexattr_setpshared(&of_mutex, PTHREAD_PROCESS_SHARED);
    pthread_condattr_init(&of_condition);
    pthread_condattr_setpshared(&of_condition, PTHREAD_PROCESS_SHARED);
    ON(0) { sem_init(&box->ready, 1, 0); pthread_mutex_init(&box->mutex, &of_mutex); pthread_cond_init(&box->changed, &of_condition); }
    meet();
    ON(0) { box->first = 1; sem_post(&box->ready); usleep(20000); }
    ON(1) REQUIRE(sem_timedwait(&box->ready, &limit) == 0 && box->first);
    pthread_mutex_lock(&box->mutex);
    ON(0) { box->second = 1; pthread_cond_signal(&box->changed); }
    while (!box->second)
        pthread_cond_timedwait(&box->changed, &box->mutex, &limit);
    pthread_mutex_unlock(&box->mutex);
}

__attribute__((noinline)) static void set(long *word)
{
    *word = 1; // @helper
}

static void through_helper(void)
{
    for (int i = 0; i < 2; i++) {
        ON(i == 0 ? 0 : -1) set(table); // first caller
        ON(i == 1 ? 0 : -1) set(table + 600); // second caller
        meet_if_clean();
        ON(1) sink = table[600L * i]; // @helper
        meet();
    }
}

// Up in threes and down in fives, they meet in one word if at all.
static void strides(void)
{
    ON(0) for (long i = 0; i <= 3000; i += 3) table[i] = i; // @strides
    ON(1) for (long i = WORDS - 1; i >= (is_clean ? 3005 : 3000); i -= 5) sink = table[i]; // @strides
    ON(1) for (long i = 1; i < 3000; i += 3) sink = table[i];
}

static void false_sharing(void)
{
    for (int i = 0; i < 10000; i++)
        __atomic_fetch_add(table + (is_clean ? 16L : 1L) * rank, 1, __ATOMIC_RELAXED); // @false_sharing
    for (int i = 0; i < 10000; i++)
        __atomic_fetch_add(table + 100, 1, __ATOMIC_RELAXED);
}

static void beyond_the_ends(void)
{
    ON(0) for (int i = 0; i < WORDS + !is_clean; i++) table[i] = 1; // @past_the_end
    meet();
    ON(1) sink = table[is_clean ? 0 : -1]; // @before_the_start
}

static void flush_without_lock(void)
{
    MPI_Win_unlock_all(win);
    ON(is_clean ? -1 : 0) MPI_Win_flush(1, win); // @flush_without_lock
    MPI_Win_lock_all(0, win);
}

static void after_free(void)
{
    open_window();
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win); // @after_free
    ON(is_clean ? -1 : 0) sink = table[5]; // @after_free
}

static void put_into_freed_memory(void)
{
    long *memory = calloc(100, sizeof *memory);
    MPI_Win_create(memory, 100 * sizeof *memory, sizeof *memory, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    ON(0) MPI_Put(own, 1, MPI_LONG, 1, 50, 1, MPI_LONG, win); // @freed_memory
    if (is_clean)
        MPI_Win_fence(0, win);
    free(memory); // @freed_memory
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    void (*const twins[])(void) = {worse_later, from_file, collective_buffers, message_with_gaps, empty_collective, after_ibarrier, volatile_data, volatile_turns, atomic_and_plain, relaxed_flag, spin_lock, plain_flags, timed_waits, through_helper, strides, false_sharing, beyond_the_ends, flush_without_lock, NULL};
    program = argv[0];
    begin(argc, argv);
    run_all(twins);
    after_free();
    put_into_freed_memory();
    return MPI_Finalize();
}
