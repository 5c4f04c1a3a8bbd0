// Put and get with buffers on the mock accelerator, and windows on its memory.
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

// No stock component takes device memory without a network that can, so a refusal is in order.
static void check_created(long *memory)
{
    MPI_Win win;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Win_create(memory, sizeof host, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    if (on_any_rank(MPI_COMM_WORLD, code != MPI_SUCCESS)) {
        CHECK_CLASS(code, MPI_ERR_WIN);
        return;
    }
    put_and_get(win, memory, 0);
    MPI_Win_free(&win);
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
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    int code = MPI_Win_attach(win, memory, sizeof host);
    MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);
    // What another component makes of a mock device is its own affair, but it must get the window.
    bool is_ours = hint_of_window(win, "shmwin_version").value[0];
    CHECK_EQUAL(is_ours, !strcmp(getenv("OMPI_MCA_osc"), "shmwin"));
    if (is_ours)
        CHECK_CLASS(code, MPI_ERR_RMA_ATTACH);
    else if (code == MPI_SUCCESS)
        put_and_get(win, memory, next);
    MPI_Win_free(&win);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    source = device_allocate();
    result = device_allocate();
    RUN_ON_KINDS(device_buffers);
    RUN(created_on_device);
    RUN(created_on_device_by_one_rank);
    RUN(attached_on_device);
    return suite_finish();
}
