#include "tests/bench/collective.h"

#include "tests/bench/fail.h"

#include <string.h>

enum { MOST_BYTES = 64 << 20 }; // of a result

// The first and last element of the input change in every repetition, and are checked.
struct call {
    int rank, ranks, count;
    double *input, *output;
};

// Only shmwin's windows have the key.
static void check_served(MPI_Win win)
{
    MPI_Info hints;
    char mode[MPI_MAX_INFO_VAL + 1];
    int found;
    MPI_Win_get_info(win, &hints);
    MPI_Info_get(hints, "shmwin_collectives", MPI_MAX_INFO_VAL, mode, &found);
    MPI_Info_free(&hints);
    if (found && strcmp(mode, "none") == 0)
        fail("shmwin does not serve the collectives", mode);
}

static struct call prepare(const struct work *work)
{
    static double *input, *output;
    if (!input) {
        check_served(work->window.handle);
        input = memset(allocated(aligned_alloc(PAGE, MOST_BYTES)), 1, MOST_BYTES);
        output = memset(allocated(aligned_alloc(PAGE, MOST_BYTES)), 1, MOST_BYTES);
    }
    struct call call = {.input = input, .output = output};
    call.count = (int)(shape_span(&work->shape) / sizeof(double));
    MPI_Comm_rank(MPI_COMM_WORLD, &call.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &call.ranks);
    if (shape_span(&work->shape) > (size_t)(MOST_BYTES / call.ranks))
        fail("too large for the buffers", "a collective");
    return call;
}

static void mark(struct call call, long value)
{
    call.input[0] = call.input[call.count - 1] = (double)value;
}

static void expect(const double *values, int count, long value)
{
    if (values[0] != (double)value || values[count - 1] != (double)value)
        fail("wrong data", "a collective");
}

static void barrier(const struct work *work, long times)
{
    prepare(work);
    for (long i = 0; i < times; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void bcast(const struct work *work, long times)
{
    struct call call = prepare(work);
    for (long i = 0; i < times; i++) {
        if (call.rank == 0)
            mark(call, i);
        MPI_Bcast(call.input, call.count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        expect(call.input, call.count, i);
    }
}

static void reduce(const struct work *work, long times)
{
    struct call call = prepare(work);
    for (long i = 0; i < times; i++) {
        mark(call, i);
        MPI_Reduce(call.input, call.output, call.count, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
        if (call.rank == 0)
            expect(call.output, call.count, i * call.ranks);
    }
}

static void allreduce(const struct work *work, long times)
{
    struct call call = prepare(work);
    for (long i = 0; i < times; i++) {
        mark(call, i);
        MPI_Allreduce(call.input, call.output, call.count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        expect(call.output, call.count, i * call.ranks);
    }
}

static void allgather(const struct work *work, long times)
{
    struct call call = prepare(work);
    for (long i = 0; i < times; i++) {
        mark(call, i);
        MPI_Allgather(call.input, call.count, MPI_DOUBLE, call.output, call.count, MPI_DOUBLE,
                      MPI_COMM_WORLD);
        expect(call.output, call.count * call.ranks, i);
    }
}

const struct operation *collective_named(const char *name)
{
    static const struct operation collectives[] = {
        {"barrier", barrier, NOTHING, false},     {"bcast", bcast, NOTHING, false},
        {"reduce", reduce, NOTHING, false},       {"allreduce", allreduce, NOTHING, false},
        {"allgather", allgather, NOTHING, false},
    };
    for (size_t i = 0; i < sizeof collectives / sizeof *collectives; i++)
        if (strcmp(name, collectives[i].name) == 0)
            return &collectives[i];
    return NULL;
}
