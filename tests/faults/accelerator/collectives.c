// Served collectives in which the even ranks' buffers are on the mock accelerator, and the odd
// ranks' in main memory.
#include <opal_config.h>

#include <opal/mca/accelerator/accelerator.h>
#include <stdlib.h>

#include "tests/collectives/served.h"

enum { MOST_RANKS = 4, MOST_WORDS = 20000, ROOM = 2 * MOST_RANKS * MOST_WORDS, GAP = -7 };

static const int counts[] = {1, 600, MOST_WORDS};
static long seen[ROOM];
static long *input, *output;
static MPI_Comm comm, comm_with_all;

static long *allocate(void)
{
    void *buffer;
    if (world.rank % 2)
        CHECK((buffer = malloc(sizeof seen)) != NULL);
    else
        CHECK(opal_accelerator.mem_alloc(0, &buffer, sizeof seen) == 0);
    return buffer;
}

static void copy(void *to, const void *from)
{
    CHECK(opal_accelerator.mem_copy(0, 0, to, from, sizeof seen, MCA_ACCELERATOR_TRANSFER_UNSPEC) ==
          0);
}

static long word_from(int rank, int index)
{
    return 1000000L * (rank + 1) + index;
}

// This rank's words, `stride` apart, and GAP everywhere else.
static void fill(long *buffer, int words, int stride)
{
    for (int i = 0; i < ROOM; i++)
        seen[i] = i % stride || i / stride >= words ? GAP : word_from(world.rank, i / stride);
    copy(buffer, seen);
}

// One word in every `stride`.
static MPI_Datatype spread(int stride)
{
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_LONG, 0, stride * (MPI_Aint)sizeof(long), &type);
    MPI_Type_commit(&type);
    return type;
}

static void check_broadcast(int words, int stride, int root)
{
    check_detail("%d words at stride %d from %d", words, stride, root);
    MPI_Datatype type = spread(stride);
    fill(output, words, stride);
    CHECK_SERVED_CALLS(1, MPI_Bcast(output, words, type, root, comm));
    copy(seen, output);
    for (int i = 0; i < words * stride; i++)
        CHECK_EQUAL(seen[i], i % stride ? GAP : word_from(root, i / stride));
    MPI_Type_free(&type);
}

static void broadcasts(void)
{
    for (int i = 0; i < COUNT_OF(counts); i++)
        for (int root = 0; root < world.size; root++)
            for (int stride = 1; stride <= 2; stride++)
                check_broadcast(counts[i], stride, root);
}

static void check_sums(int words)
{
    copy(seen, output);
    for (int i = 0; i < words; i++)
        CHECK_EQUAL(seen[i], 1000000L * world.size * (world.size + 1) / 2 + (long)i * world.size);
    CHECK_EQUAL(seen[words], GAP);
}

static void sums(void)
{
    for (int i = 0; i < COUNT_OF(counts); i++) {
        int words = counts[i];
        check_detail("%d words", words);
        fill(input, words, 1);
        fill(output, 0, 1);
        // Open MPI's own reductions do not know the mock, and only `all` serves a short one.
        MPI_Comm serving = words * (int)sizeof(long) < LEAST_SERVED_REDUCE ? comm_with_all : comm;
        CHECK_SERVED_CALLS(1, MPI_Reduce(input, output, words, MPI_LONG, MPI_SUM, 0, serving));
        if (world.rank == 0)
            check_sums(words);
        fill(output, words, 1);
        CHECK_SERVED_CALLS(1, MPI_Allreduce(MPI_IN_PLACE, output, words, MPI_LONG, MPI_SUM, comm));
        check_sums(words);
    }
}

static void gathers(void)
{
    for (int i = 0; i < COUNT_OF(counts); i++) {
        int words = counts[i];
        check_detail("%d words", words);
        fill(input, words, 1);
        fill(output, 0, 1);
        CHECK_SERVED_CALLS(1, MPI_Allgather(input, words, MPI_LONG, output, words, MPI_LONG, comm));
        copy(seen, output);
        for (int at = 0; at < words * world.size; at++)
            CHECK_EQUAL(seen[at], word_from(at / words, at % words));
    }
}

int main(void)
{
    served_start(MPI_THREAD_SINGLE);
    CHECK(world.size <= MOST_RANKS);
    comm = served_communicator("exact");
    comm_with_all = served_communicator("all");
    input = allocate();
    output = allocate();
    RUN(broadcasts);
    RUN(sums);
    RUN(gathers);
    MPI_Comm_free(&comm_with_all);
    MPI_Comm_free(&comm);
    return served_finish();
}
