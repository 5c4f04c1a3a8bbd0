// A rank that waits in one call keeps all of MPI going, and a rank outside MPI holds nobody up.
// Each case hangs if that is not so. Two ranks.
#include <stdlib.h>
#include <sys/uio.h>

#include "tests/mpi/support/access.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/pace.h"
#include "tests/mpi/support/suite.h"
#include "tests/mpi/support/words.h"

static const int waiter = 0, releaser = 1;

// Each of these blocks the waiter until the releaser calls it too.

static void in_fence(struct window *window)
{
    MPI_Win_fence(0, window->win);
}

static void exchange(struct window *window, int target, bool by_test)
{
    if (world.rank != target) {
        start_on(1, &target, 0, window->win);
        int64_t one = 1;
        word_put(window, target, 0, &one);
        MPI_Win_complete(window->win);
        return;
    }
    post_to(1, &world.next, 0, window->win);
    for (int over = 0; by_test && !over;)
        MPI_Win_test(window->win, &over);
    if (!by_test)
        MPI_Win_wait(window->win);
}

static void in_start(struct window *window)
{
    exchange(window, releaser, false);
}

static void in_wait(struct window *window)
{
    exchange(window, waiter, false);
}

static void in_test(struct window *window)
{
    exchange(window, waiter, true);
}

static void hold_exclusive(struct window *window)
{
    if (world.rank == releaser)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, releaser, 0, window->win);
}

static void hold_shared(struct window *window)
{
    if (world.rank == releaser)
        MPI_Win_lock(MPI_LOCK_SHARED, releaser, 0, window->win);
}

static void take_over(struct window *window, int lock_type)
{
    if (world.rank == waiter) {
        MPI_Win_lock(lock_type, releaser, 0, window->win);
        word_read(window, releaser, 0);
    }
    MPI_Win_unlock(releaser, window->win);
}

static void in_shared_lock(struct window *window)
{
    take_over(window, MPI_LOCK_SHARED);
}

static void in_exclusive_lock(struct window *window)
{
    take_over(window, MPI_LOCK_EXCLUSIVE);
}

static void in_lock_all(struct window *window)
{
    if (world.rank == releaser) {
        MPI_Win_unlock(releaser, window->win);
        return;
    }
    MPI_Win_lock_all(0, window->win);
    word_read(window, releaser, 0);
    MPI_Win_unlock_all(window->win);
}

static void poll_flag(struct window *window, enum call call, bool locks_each_time)
{
    MPI_Win_lock(MPI_LOCK_SHARED, waiter, 0, window->win);
    if (world.rank == releaser)
        word_fetch(window, waiter, 0, MPI_REPLACE, 1);
    for (int64_t flag = 0, zero = 0; world.rank == waiter && !flag;) {
        struct access access =
            access_of(call, &zero, &flag, 1, MPI_INT64_T, waiter, word_at(window, waiter, 0));
        access_issue(&access, window->win);
        if (locks_each_time) {
            MPI_Win_unlock(waiter, window->win);
            MPI_Win_lock(MPI_LOCK_SHARED, waiter, 0, window->win);
        } else if (call == GET) {
            MPI_Win_flush_local(waiter, window->win);
        } else if (call == FETCH_AND_OP) {
            MPI_Win_flush(waiter, window->win);
        } else if (call == COMPARE_AND_SWAP) {
            MPI_Win_flush_all(window->win);
        }
    }
    MPI_Win_unlock(waiter, window->win);
}

static void in_flush_polling(struct window *window)
{
    poll_flag(window, FETCH_AND_OP, false);
}

static void in_flush_all_polling(struct window *window)
{
    poll_flag(window, COMPARE_AND_SWAP, false);
}

static void in_flush_local_polling(struct window *window)
{
    poll_flag(window, GET, false);
}

static void in_request_polling(struct window *window)
{
    poll_flag(window, RGET, false);
}

static void in_lock_polling(struct window *window)
{
    poll_flag(window, GET, true);
}

static void in_free_and_create(struct window *window)
{
    const struct kind *kind = window->kind;
    window_close(window);
    *window = words_open(kind, 1);
}

static void in_create(struct window *window)
{
    struct window other = words_open(kind_is_scarce(window->kind) ? kinds : window->kind, 1);
    window_close(&other);
}

static const struct blockage {
    const char *name;
    void (*block)(struct window *);
    void (*prepare)(struct window *);
} blockages[] = {
    {"fence", in_fence, NULL},
    {"start", in_start, NULL},
    {"wait", in_wait, NULL},
    {"test", in_test, NULL},
    {"shared lock", in_shared_lock, hold_exclusive},
    {"exclusive lock behind a writer", in_exclusive_lock, hold_exclusive},
    {"exclusive lock behind a reader", in_exclusive_lock, hold_shared},
    {"lock_all", in_lock_all, hold_exclusive},
    {"polling with flush", in_flush_polling, NULL},
    {"polling with flush_all", in_flush_all_polling, NULL},
    {"polling with flush_local", in_flush_local_polling, NULL},
    {"polling with requests", in_request_polling, NULL},
    {"polling with lock and unlock", in_lock_polling, NULL},
    {"free", in_free_and_create, NULL},
    {"create", in_create, NULL},
};

// The releaser first needs two things that only the waiter's progress can give it: a long strided
// message, and, if process_vm_* is off, an update of private memory in another window.
static void block_with_work_pending(const struct kind *kind, const struct blockage *blockage,
                                    const struct window *other, MPI_Datatype strided, int *data)
{
    struct window window = words_open(kind, 1);
    if (blockage->prepare)
        blockage->prepare(&window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Request send = MPI_REQUEST_NULL;
    if (world.rank == waiter) {
        MPI_Isend(data, 1, strided, releaser, 1, MPI_COMM_WORLD, &send);
    } else {
        dawdle();
        MPI_Recv(data, 1, strided, waiter, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        word_fetch(other, waiter, 0, MPI_SUM, 1);
    }
    blockage->block(&window);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    window_close(&window);
}

static void waiting_keeps_mpi_going(const struct kind *kind)
{
    enum { COUNT = 1 << 15 };
    static int data[2 * COUNT];
    MPI_Datatype strided;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    struct window other = words_open(kind_named("create_heap"), 1);
    MPI_Win_lock_all(0, other.win);
    for (int i = 0; i < COUNT_OF(blockages); i++) {
        check_begin("waiting_keeps_mpi_going on %s, in %s", kind->name, blockages[i].name);
        block_with_work_pending(kind, &blockages[i], &other, strided, data);
    }
    CHECK_EQUAL(word_read(&other, waiter, 0), COUNT_OF(blockages));
    MPI_Win_unlock_all(other.win);
    window_close(&other);
    MPI_Type_free(&strided);
}

// Whether the setting and the kernel let shmwin reach the memory of a rank that is away.
static bool private_memory_is_reachable(void)
{
    struct {
        pid_t pid;
        void *address;
    } own = {getpid(), &own}, all[2];
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    char byte;
    struct iovec local = {&byte, 1}, remote = {all[world.next].address, 1};
    bool allowed = process_vm_readv(all[world.next].pid, &local, 1, &remote, 1, 0) == 1;
    return sum_of_all(allowed) == 2 && !getenv("OMPI_MCA_osc_shmwin_process_vm");
}

enum { BUSY_COUNT = 40000 };

static void work_on_absent_target(const struct window *window, enum mode mode, int64_t round)
{
    static int64_t sent[BUSY_COUNT], got[BUSY_COUNT];
    MPI_Win win = window->win;
    MPI_Aint start = word_at(window, 1, 0), odd = word_at(window, 1, 1);
    MPI_Datatype alternate;
    MPI_Type_vector(BUSY_COUNT / 2, 1, 2, MPI_INT64_T, &alternate);
    MPI_Type_commit(&alternate);
    for (int i = 0; i < BUSY_COUNT; i++)
        sent[i] = round;

    MPI_Accumulate(sent, BUSY_COUNT, MPI_INT64_T, 1, start, BUSY_COUNT, MPI_INT64_T, MPI_REPLACE,
                   win);
    MPI_Get_accumulate(sent, BUSY_COUNT / 2, MPI_INT64_T, got, BUSY_COUNT / 2, MPI_INT64_T, 1, odd,
                       1, alternate, MPI_SUM, win);
    MPI_Put(sent, 1, MPI_INT64_T, 1, word_at(window, 1, BUSY_COUNT), 1, MPI_INT64_T, win);
    if (mode == BY_PSCW) {
        MPI_Win_complete(win);
    } else {
        CHECK_EQUAL(word_swap(window, 1, 1, 2 * round, -1), 2 * round);
        CHECK_EQUAL(word_fetch(window, 1, 1, MPI_REPLACE, 2 * round), -1);
        CHECK_EQUAL(word_read(window, 1, BUSY_COUNT), round);
        unlock_in_mode(window, mode, 1);
    }
    CHECK_BYTES(got, sent, BUSY_COUNT / 2 * WORD);
    MPI_Type_free(&alternate);
}

// Rank 1 makes no MPI call until rank 0 has closed its epoch and said so in another window.
static void epochs_end_while_the_target_is_away(const struct kind *kind)
{
    if (kind_is_private(kind) && !private_memory_is_reachable())
        return;
    struct window window = words_open(kind, BUSY_COUNT + 1);
    struct window side = words_open(kind_named("shared"), 1);
    int64_t *finished = (int64_t *)side.base - world.rank;
    for (enum mode mode = BY_PSCW; mode < MODE_COUNT; mode++) {
        check_begin("epochs_end_while_the_target_is_away on %s, mode %d", kind->name, mode);
        if (mode == BY_PSCW && world.rank == 1)
            post_to(1, &world.next, 0, window.win);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world.rank == 0) {
            dawdle();
            if (mode == BY_PSCW)
                start_on(1, &world.next, 0, window.win);
            else
                lock_in_mode(&window, mode, 1, 0);
            work_on_absent_target(&window, mode, mode);
            __atomic_store_n(finished, mode, __ATOMIC_RELEASE);
            continue;
        }
        while (__atomic_load_n(finished, __ATOMIC_ACQUIRE) != mode)
            usleep(200);
        if (mode == BY_PSCW)
            MPI_Win_wait(window.win);
        for (int i = 0; i <= BUSY_COUNT; i++)
            CHECK_EQUAL(own_words(&window)[i], (i % 2 + 1) * (int)mode);
    }
    window_close(&side);
    window_close(&window);
}

// The target comes and goes, so that it and the origin contend for who applies each operation.
static void a_flickering_target_loses_nothing(const struct kind *kind)
{
    struct window window = words_open(kind, 2);
    int64_t steps = 0, one = 1;
    MPI_Win_lock_all(0, window.win);
    for (double deadline = race_deadline(); steps == 0 || MPI_Wtime() < deadline; steps++) {
        if (world.rank == 1) {
            for (double back = MPI_Wtime() + 3e-6 * (double)(steps % 50); MPI_Wtime() < back;)
                ;
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
        } else {
            word_add(&window, 1, 1, &one);
            CHECK_EQUAL(word_fetch(&window, 1, 1, MPI_SUM, 1), 2 * steps + 1);
        }
        word_add(&window, 1, 0, &one);
    }
    MPI_Win_unlock_all(window.win);
    window_settle(&window);
    CHECK_EQUAL(sum_of_all(own_words(&window)[0]), sum_of_all(steps));
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    CHECK_EQUAL(world.size, 2);
    RUN_ON_KINDS(waiting_keeps_mpi_going);
    RUN_ON_KINDS(epochs_end_while_the_target_is_away);
    RUN_ON_KINDS(a_flickering_target_loses_nothing);
    return suite_finish();
}
