// All ten operations with buffers on the mock accelerator, and windows on its memory.
#include <opal_config.h>

#include <opal/mca/accelerator/accelerator.h>
#include <stdlib.h>
#include <string.h>

#include "tests/faults/support/attempt.h"
#include "tests/mpi/support/suite.h"

enum { MOST_WORDS = 40000 };

static long host[2 * MOST_WORDS];
static long *source, *result; // on the device

static long word_from(int rank, int index)
{
    return 1000000L * (rank + 1) + index;
}

static void copy(void *to, const void *from, size_t bytes)
{
    CHECK(opal_accelerator.mem_copy(0, 0, to, from, bytes, MCA_ACCELERATOR_TRANSFER_UNSPEC) == 0);
}

// As large as `host`.
static long *device_allocate(void)
{
    void *buffer;
    int device;
    uint64_t flags;
    CHECK(opal_accelerator.mem_alloc(0, &buffer, sizeof host) == 0);
    CHECK_THAT(opal_accelerator.check_addr(buffer, &device, &flags) > 0, "the mock is not in use");
    return buffer;
}

static void check_words(const long *actual, int words, int stride, int rank)
{
    for (int i = 0; i < words * stride; i++)
        CHECK_EQUAL(actual[i], i % stride ? 0 : word_from(rank, i / stride));
}

static void move_words(const struct window *window, int words, int stride)
{
    check_detail("%d words at stride %d", words, stride);
    memset(host, 0, sizeof host);
    copy(result, host, sizeof host);
    for (long i = 0; i < words; i++)
        host[i * stride] = word_from(world.rank, (int)i);
    copy(source, host, sizeof host);

    MPI_Datatype spread;
    MPI_Type_vector(words, 1, stride, MPI_LONG, &spread);
    MPI_Type_commit(&spread);
    MPI_Datatype type = stride == 1 ? MPI_LONG : spread;
    int count = stride == 1 ? words : 1;
    MPI_Aint at = window_at(window, world.next, 0);

    memset(window->base, 0, window->size);
    MPI_Win_fence(0, window->win);
    MPI_Put(source, count, type, world.next, at, words, MPI_LONG, window->win);
    MPI_Win_fence(0, window->win);
    check_words(window->base, words, 1, world.previous);
    MPI_Get(result, count, type, world.next, at, words, MPI_LONG, window->win);
    MPI_Win_fence(0, window->win);
    copy(host, result, sizeof host);
    check_words(host, words, stride, world.rank);

    memset(window->base, 0, window->size);
    MPI_Win_fence(0, window->win);
    MPI_Accumulate(source, count, type, world.next, at, words, MPI_LONG, MPI_REPLACE, window->win);
    MPI_Win_fence(0, window->win);
    check_words(window->base, words, 1, world.previous);
    MPI_Type_free(&spread);
}

static void device_buffers(const struct kind *kind)
{
    const int sizes[] = {1, 3, 600, MOST_WORDS};
    struct window window = window_open(kind, MOST_WORDS * sizeof(long));
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int stride = 1; stride <= 2; stride++)
            move_words(&window, sizes[i], stride);
    window_close(&window);
}

static long read_word(const long *on_device)
{
    long word;
    copy(&word, on_device, sizeof word);
    return word;
}

// Each call changes or reads one word of the next rank, with all of its buffers on the device.
static void call_all_ten(MPI_Win win, MPI_Aint at)
{
    const long values[] = {3, 12, 40};
    const long *three = source, *twelve = source + 1, *forty = source + 2;
    int rank = world.next;
    MPI_Request requests[4];
    copy(source, values, sizeof values);
#define ONE(buffer) buffer, 1, MPI_LONG
#define THERE rank, at, 1, MPI_LONG
#define FLUSHED(call) (call, MPI_Win_flush(rank, win))
    MPI_Win_lock_all(0, win);
    FLUSHED(MPI_Put(ONE(twelve), THERE, win));
    FLUSHED(MPI_Rget(ONE(result), THERE, win, &requests[0]));
    FLUSHED(MPI_Rput(ONE(three), THERE, win, &requests[1]));
    FLUSHED(MPI_Accumulate(ONE(three), THERE, MPI_SUM, win));
    FLUSHED(MPI_Raccumulate(ONE(three), THERE, MPI_PROD, win, &requests[2]));
    FLUSHED(MPI_Get_accumulate(ONE(twelve), ONE(result + 1), THERE, MPI_MIN, win));
    FLUSHED(MPI_Compare_and_swap(forty, twelve, result + 2, MPI_LONG, rank, at, win));
    FLUSHED(MPI_Rget_accumulate(ONE(three), ONE(result + 3), THERE, MPI_SUM, win, &requests[3]));
    FLUSHED(MPI_Fetch_and_op(twelve, result + 4, MPI_LONG, rank, at, MPI_SUM, win));
    FLUSHED(MPI_Get(ONE(result + 5), THERE, win));
    MPI_Waitall(COUNT_OF(requests), requests, MPI_STATUSES_IGNORE);
    MPI_Win_unlock_all(win);
    const long expected[] = {12, 18, 12, 40, 43, 55};
    for (int i = 0; i < COUNT_OF(expected); i++)
        CHECK_EQUAL(read_word(result + i), expected[i]);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void every_call(const struct kind *kind)
{
    struct window window = window_open(kind, sizeof(long));
    call_all_ten(window.win, window_at(&window, world.next, 0));
    window_close(&window);
}

static opal_accelerator_base_module_t unwatched;
static const void *copied_to;
static int buffers_tested;

static int watch_copy(int to_device, int from_device, void *to, const void *from, size_t bytes,
                      opal_accelerator_transfer_type_t direction)
{
    copied_to = to;
    return unwatched.mem_copy(to_device, from_device, to, from, bytes, direction);
}

static int watch_test(const void *address, int *device, uint64_t *flags)
{
    buffers_tested++;
    return unwatched.check_addr(address, device, flags);
}

// Returns the next rank's base.
static void *watch_a_put(const void *origin, const char *promised_kinds)
{
    MPI_Win win;
    MPI_Info info;
    MPI_Aint size;
    int unit;
    void *base;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", promised_kinds);
    MPI_Win_allocate_shared(sizeof host, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    CHECK(hint_of_window(win, "shmwin_version").value[0]);
    MPI_Win_shared_query(win, world.next, &size, &unit, &base);
    MPI_Win_lock_all(0, win);
    unwatched = opal_accelerator;
    opal_accelerator.mem_copy = opal_accelerator.mem_move = watch_copy;
    opal_accelerator.check_addr = watch_test;
    buffers_tested = 0;
    MPI_Put(origin, MOST_WORDS, MPI_LONG, world.next, 0, MOST_WORDS, MPI_LONG, win);
    opal_accelerator = unwatched;
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return base;
}

static void a_mapped_target_takes_one_step(void)
{
    void *base = watch_a_put(source, "system,cuda:device");
    CHECK(copied_to == base);
}

static void a_promise_of_host_memory_spares_the_tests(void)
{
    watch_a_put(host, "system, MPI:alloc_mem");
    CHECK_EQUAL(buffers_tested, 0);
}

// Both ranks add to every other word of rank 0, so its own accumulates meet its peer's.
static void check_sums(MPI_Win win, long *memory, MPI_Aint at_rank_0)
{
    enum { WORDS = 5000, ROUNDS = 10 };
    MPI_Datatype spread;
    MPI_Type_vector(WORDS, 1, 2, MPI_LONG, &spread);
    MPI_Type_commit(&spread);
    memset(host, 0, sizeof host);
    copy(memory, host, sizeof host);
    for (int i = 0; i < WORDS; i++)
        host[i] = i;
    MPI_Win_fence(0, win);
    for (int round = 0; round < ROUNDS; round++)
        MPI_Accumulate(host, WORDS, MPI_LONG, 0, at_rank_0, 1, spread, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    copy(host, memory, sizeof host);
    for (int i = 0; world.rank == 0 && i < 2 * WORDS; i++)
        CHECK_EQUAL(host[i], i % 2 ? 0 : i / 2 * ROUNDS * world.size);
    MPI_Type_free(&spread);
}

static void put_and_get(MPI_Win win, const long *memory, MPI_Aint at)
{
    static long sent[MOST_WORDS], fetched[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        sent[i] = word_from(world.rank, i);
    memset(fetched, 0, sizeof fetched);
    MPI_Win_fence(0, win);
    MPI_Put(sent, MOST_WORDS, MPI_LONG, world.next, at, MOST_WORDS, MPI_LONG, win);
    MPI_Win_fence(0, win);
    MPI_Get(fetched, MOST_WORDS, MPI_LONG, world.next, at, MOST_WORDS, MPI_LONG, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    check_words(fetched, MOST_WORDS, 1, world.rank);
    copy(host, memory, sizeof sent);
    check_words(host, MOST_WORDS, 1, world.previous);
}

static void check_served(MPI_Win win, long *memory, MPI_Aint at_next, MPI_Aint at_rank_0)
{
    CHECK(hint_of_window(win, "shmwin_version").value[0]);
    put_and_get(win, memory, at_next);
    MPI_Barrier(MPI_COMM_WORLD);
    call_all_ten(win, at_next);
    check_sums(win, memory, at_rank_0);
    MPI_Win_free(&win);
}

static void check_created(long *memory)
{
    MPI_Win win;
    MPI_Win_create(memory, sizeof host, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_served(win, memory, 0, 0);
}

static void created_on_device(void)
{
    check_created(device_allocate());
}

static void created_on_device_by_one_rank(void)
{
    static long ordinary[2 * MOST_WORDS];
    check_created(world.rank == 1 ? device_allocate() : ordinary);
}

static void attached_on_device(void)
{
    MPI_Win win;
    long *memory = device_allocate();
    MPI_Aint mine = (MPI_Aint)memory, next;
    MPI_Sendrecv(&mine, 1, MPI_AINT, world.previous, 0, &next, 1, MPI_AINT, world.next, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, memory, sizeof host);
    check_served(win, memory, next, world.rank == 0 ? mine : next);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    source = device_allocate();
    result = device_allocate();
    RUN_ON_KINDS(device_buffers);
    RUN_ON_KINDS(every_call);
    RUN(a_mapped_target_takes_one_step);
    RUN(a_promise_of_host_memory_spares_the_tests);
    RUN(created_on_device);
    RUN(created_on_device_by_one_rank);
    RUN(attached_on_device);
    return suite_finish();
}
