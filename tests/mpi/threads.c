// MPI_THREAD_MULTIPLE: epochs belong to the process, and a blocked call blocks only its thread.
#include <pthread.h>

#include "tests/core/support/random.h"
#include "tests/mpi/support/access.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

enum { THREADS = 3, COUNT = 600 };

struct worker {
    pthread_t thread;
    void (*work)(struct worker *);
    const struct window *window;
    int number;
    struct rng rng;
    int64_t added[COUNT];
};

static struct worker workers[THREADS];

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    worker->work(worker);
    return NULL;
}

static void spawn(int number, void (*work)(struct worker *), const struct window *window)
{
    struct worker *worker = &workers[number];
    *worker = (struct worker){.work = work, .window = window, .number = number};
    worker->rng.state = (uint64_t)world.rank * THREADS + (uint64_t)number;
    CHECK(pthread_create(&worker->thread, NULL, run_worker, worker) == 0);
}

static void join(int number)
{
    CHECK(pthread_join(workers[number].thread, NULL) == 0);
}

static void run_together(void (*work)(struct worker *), const struct window *window)
{
    for (int i = 0; i < THREADS; i++)
        spawn(i, work, window);
    for (int i = 0; i < THREADS; i++)
        join(i);
}

static void add_to_next(struct worker *worker)
{
    static const enum call adders[] = {ACCUMULATE, RACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP};
    const struct window *window = worker->window;
    int64_t ones[COUNT], results[COUNT];
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    double deadline = race_deadline();
    do {
        enum call call = adders[rng_below(&worker->rng, SHMWIN_COUNT_OF(adders))];
        int first = (int)rng_below(&worker->rng, 8), lengths[] = {1, 3, COUNT - first};
        int count = calls[call].is_single ? 1 : lengths[rng_below(&worker->rng, 3)];
        struct access access = access_of(call, ones, results, count, MPI_INT64_T, world.next,
                                         word_at(window, world.next, first));
        results[count - 1] = -1;
        access_issue(&access, window->win);
        MPI_Win_flush_local(world.next, window->win);
        CHECK(!calls[call].fetches || results[count - 1] >= worker->added[first + count - 1]);
        for (int i = first; i < first + count; i++)
            worker->added[i]++;
    } while (MPI_Wtime() < deadline);
}

// An exclusive lock keeps out other processes, not the holder's other threads.
static void threads_share_an_epoch(const struct kind *kind)
{
    static const enum mode modes[] = {BY_LOCK_ALL, BY_EXCLUSIVE_LOCK};
    for (int m = 0; m < COUNT_OF(modes); m++) {
        struct window window = words_open(kind, COUNT);
        ring_begin(&window, modes[m]);
        run_together(add_to_next, &window);
        ring_end(&window, modes[m]);

        int64_t added[COUNT] = {0};
        for (int i = 0; i < THREADS * COUNT; i++)
            added[i % COUNT] += workers[i / COUNT].added[i % COUNT];
        MPI_Sendrecv_replace(added, COUNT, MPI_INT64_T, world.next, 0, world.previous, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_BYTES(window.base, added, sizeof added);
        window_close(&window);
    }
}

static void take_one_step(struct worker *worker)
{
    static const int64_t sent = 7;
    if (worker->number == 0)
        lock_in_mode(worker->window, BY_EXCLUSIVE_LOCK, world.next, 0);
    else if (worker->number == 1)
        word_put(worker->window, world.next, 0, &sent);
    else
        MPI_Win_flush(world.next, worker->window->win);
}

static void one_locks_one_puts_one_flushes(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    for (int i = 0; i < THREADS; i++) {
        spawn(i, take_one_step, &window);
        join(i);
    }
    window_settle(&window);
    CHECK_EQUAL(own_words(&window)[0], 7);
    MPI_Win_unlock(world.next, window.win);
    window_close(&window);
}

static void count_under_own_lock(struct worker *worker)
{
    int target = worker->number;
    for (double deadline = race_deadline(); target < world.size && MPI_Wtime() < deadline;) {
        enum mode mode = rng_below(&worker->rng, 2) ? BY_EXCLUSIVE_LOCK : BY_SHARED_LOCK;
        lock_in_mode(worker->window, mode, target, 0);
        int64_t count = word_read(worker->window, target, 0);
        if (mode == BY_EXCLUSIVE_LOCK) {
            word_write(worker->window, target, 0, count + 1);
            worker->added[0]++;
        } else {
            CHECK_EQUAL(word_read(worker->window, target, 0), count);
        }
        unlock_in_mode(worker->window, mode, target);
    }
}

static void each_thread_locks_its_own_target(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    run_together(count_under_own_lock, &window);
    window_settle(&window);
    for (int i = 0; i < THREADS; i++) {
        int64_t steps = sum_of_all(workers[i].added[0]);
        CHECK(world.rank != i || own_words(&window)[0] == steps);
    }
    MPI_Win_fence(0, window.win);
    window_close(&window);
}

enum { EPOCHS = 20 };

static void expose_repeatedly(struct worker *worker)
{
    for (int round = 1; round <= EPOCHS; round++) {
        post_to(1, &world.previous, 0, worker->window->win);
        MPI_Win_wait(worker->window->win);
        CHECK_EQUAL(own_words(worker->window)[0], round);
    }
}

static void one_waits_while_another_accesses(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    spawn(0, expose_repeatedly, &window);
    for (int64_t round = 1; round <= EPOCHS; round++) {
        start_on(1, &world.next, 0, window.win);
        word_put(&window, world.next, 0, &round);
        MPI_Win_complete(window.win);
    }
    join(0);
    window_close(&window);
}

static void lock_next(struct worker *worker)
{
    lock_in_mode(worker->window, BY_EXCLUSIVE_LOCK, world.next, 0);
    CHECK_EQUAL(word_read(worker->window, world.next, 0), 1);
    unlock_in_mode(worker->window, BY_EXCLUSIVE_LOCK, world.next);
}

// Every rank's second thread waits for a lock that only a main thread can release.
static void one_waits_for_a_lock_while_another_unlocks(const struct kind *kind)
{
    struct window window = words_open(kind, 1);
    lock_in_mode(&window, BY_EXCLUSIVE_LOCK, world.rank, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    spawn(0, lock_next, &window);
    dawdle();
    word_write(&window, world.rank, 0, 1);
    unlock_in_mode(&window, BY_EXCLUSIVE_LOCK, world.rank);
    join(0);
    window_close(&window);
}

static void fence_repeatedly(struct worker *worker)
{
    MPI_Win_fence(0, worker->window->win);
    for (int64_t round = 1; round <= EPOCHS; round++) {
        word_put(worker->window, world.next, (int)round % 2, &round);
        MPI_Win_fence(0, worker->window->win);
        CHECK_EQUAL(own_words(worker->window)[round % 2], round);
    }
}

static void window_and_communicator_are_used_at_once(const struct kind *kind)
{
    struct window window = words_open(kind, 2);
    spawn(0, fence_repeatedly, &window);
    for (int round = 1; round <= EPOCHS; round++)
        CHECK_EQUAL(sum_of_all(round), round * world.size);
    join(0);
    window_close(&window);
}

enum { BLOCKS = 48, SLOTS = 3 * BLOCKS };

static MPI_Datatype scattered_type(struct rng *rng, int *places)
{
    MPI_Datatype type;
    for (int i = 0; i < BLOCKS; i++)
        places[i] = 3 * i + (int)rng_below(rng, 2);
    MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype common_type;
static int common_places[BLOCKS];

static void gather_through_types(struct worker *worker)
{
    const struct window *window = worker->window;
    double deadline = race_deadline();
    do {
        int places[BLOCKS];
        int64_t got[SLOTS];
        MPI_Datatype type = scattered_type(&worker->rng, places);
        MPI_Get(got, 1, common_type, world.next, word_at(window, world.next, 0), 1, type,
                window->win);
        MPI_Type_free(&type);
        MPI_Win_flush_local_all(window->win);
        for (int i = 0; i < BLOCKS; i++)
            CHECK_EQUAL(got[common_places[i]], places[i]);
    } while (MPI_Wtime() < deadline);
}

static void threads_build_use_and_free_types(const struct kind *kind)
{
    struct window window = words_open(kind, SLOTS);
    for (int i = 0; i < SLOTS; i++)
        own_words(&window)[i] = i;
    common_type = scattered_type(&(struct rng){99}, common_places);
    ring_begin(&window, BY_LOCK_ALL);
    run_together(gather_through_types, &window);
    ring_end(&window, BY_LOCK_ALL);
    MPI_Type_free(&common_type);
    window_close(&window);
}

static MPI_Comm comms[THREADS];

static void open_use_and_close(struct worker *worker)
{
    for (int round = 0; round < 2; round++)
        for (const struct kind *kind = kinds; kind->name; kind++) {
            if (kind_is_scarce(kind))
                continue;
            struct window window = window_open_on(comms[worker->number], kind, COUNT * WORD);
            int64_t sent = 100 * worker->number + world.rank;
            MPI_Win_fence(0, window.win);
            word_put(&window, world.next, COUNT / 2, &sent);
            MPI_Win_fence(0, window.win);
            CHECK_EQUAL(own_words(&window)[COUNT / 2], 100 * worker->number + world.previous);
            window_close(&window);
        }
}

static void threads_create_and_free_their_own_windows(void)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    run_together(open_use_and_close, NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

// Thread i of each rank serves thread i of the previous one, with a new region in every round.
static void attach_use_and_detach(struct worker *worker)
{
    MPI_Win win = worker->window->win;
    for (int64_t round = 1; round <= 60; round++) {
        struct buffer buffer =
            buffer_open(round % 2 ? MEMORY_HEAP : MEMORY_ALLOC_MEM, WORD, MPI_COMM_NULL);
        MPI_Aint address;
        MPI_Win_attach(win, buffer.base, WORD);
        MPI_Get_address(buffer.base, &address);
        MPI_Sendrecv_replace(&address, 1, MPI_AINT, world.previous, worker->number, world.next,
                             worker->number, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Put(&round, 1, MPI_INT64_T, world.next, address, 1, MPI_INT64_T, win);
        MPI_Win_flush(world.next, win);
        MPI_Sendrecv(NULL, 0, MPI_BYTE, world.next, THREADS + worker->number, NULL, 0, MPI_BYTE,
                     world.previous, THREADS + worker->number, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Win_detach(win, buffer.base);
        CHECK_BYTES(buffer.base, &round, WORD);
        buffer_close(&buffer);
    }
}

static void threads_attach_and_detach(void)
{
    struct window window = words_open(kind_named("dynamic_heap"), 1);
    ring_begin(&window, BY_LOCK_ALL);
    run_together(attach_use_and_detach, &window);
    ring_end(&window, BY_LOCK_ALL);
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_MULTIPLE);
    RUN_ON_KINDS(threads_share_an_epoch);
    RUN_ON_KINDS(one_locks_one_puts_one_flushes);
    RUN_ON_KINDS(each_thread_locks_its_own_target);
    RUN_ON_KINDS(one_waits_while_another_accesses);
    if (world.size >= 2)
        RUN_ON_KINDS(one_waits_for_a_lock_while_another_unlocks);
    RUN_ON_KINDS(window_and_communicator_are_used_at_once);
    RUN_ON_KINDS(threads_build_use_and_free_types);
    RUN(threads_create_and_free_their_own_windows);
    RUN(threads_attach_and_detach);
    return suite_finish();
}
