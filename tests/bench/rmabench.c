// Times one-sided operations on rank 1's memory, in plain MPI, and checks what they leave behind.
// usage: rmabench shmwin|stock KIND MILLISECONDS TURNS
//        rmabench shmwin|stock KIND first/window/SHAPE
//
// The first argument says who must serve the window. Each rank sleeps on the FIFO TURNS.RANK. For
// each WHO/OPERATION/SHAPE that it reads there, the job runs one batch of MILLISECONDS or more, and
// prints the nanoseconds of one repetition. It checks a workload when the next one comes, or "end".
//
// WHO is "one" (rank 0 works while the others wait in a collective), "busy" (the same while they
// compute), "both" (ranks 0 and 1 on each other), "all" (every rank, on the same bytes) or "apart".
// The second form times the opening of the job's first window, and ends.
#include <limits.h>
#include <string.h>

#include "tests/bench/fail.h"
#include "tests/bench/model.h"

enum { WINDOW_BYTES = 32 << 20, APART_BYTES = 64 << 10, WARM_UPS = 20, FIRST_TOUCHES = 3 };

#define COMPUTING_SECONDS \
    1e-3 // between the calls of a busy rank, which some MPIs cannot do without

enum who { ONE, BUSY, BOTH, ALL, APART };

struct workload {
    char name[128];
    enum who who;
    const struct operation *operation;
    struct work work;
    long times; // in a batch
};

static int rank, ranks;

static enum who who_named(const char *name)
{
    static const char *const names[] = {
        [ONE] = "one", [BUSY] = "busy", [BOTH] = "both", [ALL] = "all", [APART] = "apart"};
    for (enum who who = ONE; who <= APART; who++)
        if (strcmp(name, names[who]) == 0)
            return who;
    fail("not one, busy, both, all or apart", name);
}

static bool works(const struct workload *load)
{
    return rank == 0 || load->who >= BOTH;
}

static bool is_target(const struct workload *load)
{
    return rank == TARGET || load->who == BOTH;
}

// How many spans of the target are worked on; they start APART_BYTES from each other.
static int spans(const struct workload *load)
{
    if (load->operation->effect == NOTHING)
        return 0;
    return load->who == APART ? ranks : 1;
}

static bool fits(const struct workload *load)
{
    size_t span = shape_span(&load->work.shape);
    if (load->who == APART)
        return span <= APART_BYTES && ranks <= WINDOW_BYTES / APART_BYTES;
    return span <= WINDOW_BYTES || spans(load) == 0;
}

static struct workload workload_open(const char *name, const struct work *common)
{
    char who[16], operation[32], shape[64];
    if (sscanf(name, "%15[^/]/%31[^/]/%63s", who, operation, shape) != 3)
        fail("not WHO/OPERATION/SHAPE", name);
    struct workload load = {"", who_named(who), operation_named(operation), *common, 1};
    snprintf(load.name, sizeof load.name, "%s", name);
    struct work *work = &load.work;
    work->shape = shape_named(shape);
    if (!fits(&load))
        fail("too large for the window", name);
    bool sums = load.operation->effect == ADDS || load.operation->effect == COUNTS;
    if (sums && (work->shape.block_bytes | work->shape.stride) % 8)
        fail("sums need whole 8-byte words", name);
    work->peer = load.who == BOTH ? rank ^ 1 : TARGET;
    MPI_Aint starts[] = {window_start(&work->window, 0), window_start(&work->window, TARGET)};
    work->at = starts[work->peer % 2];
    if (load.who == APART)
        work->at += (MPI_Aint)rank * APART_BYTES;
    work->target = shape_build(&work->shape);
    work->origin = work->shape.form == FACE ? work->target : shape_packed(&work->shape);
    return load;
}

static void fill(const struct workload *load)
{
    const struct work *work = &load->work;
    enum effect effect = load->operation->effect;
    if (effect == NOTHING)
        return;
    model_fill(work->buffer, ORIGIN_SIDE, effect, &work->shape);
    if (!is_target(load))
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, work->window.handle);
    for (ptrdiff_t span = 0; span < spans(load); span++)
        model_fill(work->window.base + span * APART_BYTES, TARGET_SIDE, effect, &work->shape);
    MPI_Win_unlock(rank, work->window.handle);
}

static void check(const struct workload *load)
{
    const struct work *work = &load->work;
    enum effect effect = load->operation->effect;
    long repetitions = work->done * (load->who == ALL ? ranks : 1);
    if (effect == GETS && works(load) &&
        !model_agrees(work->buffer, ORIGIN_SIDE, effect, &work->shape, repetitions))
        fail("wrong data at the origin", load->name);
    if (!is_target(load))
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, work->window.handle);
    for (ptrdiff_t span = 0; span < spans(load); span++)
        if (!model_agrees(work->window.base + span * APART_BYTES, TARGET_SIDE, effect, &work->shape,
                          repetitions))
            fail("wrong data at the target", load->name);
    MPI_Win_unlock(rank, work->window.handle);
}

static void compute_until_all_are_done(const struct workload *load)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; !is_done; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE))
        for (double end = MPI_Wtime() + COMPUTING_SECONDS; !works(load) && MPI_Wtime() < end;) {
        }
}

// The seconds that the slowest rank takes.
static double batch(struct workload *load, long times)
{
    const struct operation *operation = load->operation;
    MPI_Barrier(MPI_COMM_WORLD); // no rank may lock the target before it is filled
    if (operation->in_lock_all)
        MPI_Win_lock_all(0, load->work.window.handle);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (works(load))
        operation->repeat(&load->work, times);
    double seconds = MPI_Wtime() - start;
    if (load->who == BUSY)
        compute_until_all_are_done(load);
    if (operation->in_lock_all)
        MPI_Win_unlock_all(load->work.window.handle);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    load->work.done += times;
    return seconds;
}

static void begin(struct workload *load, double batch_seconds)
{
    fill(load);
    // First touches would end the search below too early.
    for (int i = 0; i < FIRST_TOUCHES; i++)
        batch(load, 1);
    for (double seconds; (seconds = batch(load, load->times)) < batch_seconds;)
        load->times *= 8 * seconds < batch_seconds ? 8 : 2;
}

static void finish(struct workload *load)
{
    if (!load->operation)
        return;
    check(load);
    shape_free(&load->work.shape, &load->work.target);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void take_turns(const char *path, const struct work *common, double batch_seconds)
{
    struct workload load = {0};
    char fifo[PATH_MAX], name[sizeof load.name];
    snprintf(fifo, sizeof fifo, "%s.%d", path, rank);
    FILE *turns = fopen(fifo, "r");
    if (!turns)
        fail("cannot open", fifo);
    while (fscanf(turns, "%127s", name) == 1 && strcmp(name, "end") != 0) {
        if (!load.operation || strcmp(name, load.name) != 0) {
            finish(&load);
            load = workload_open(name, common);
            begin(&load, batch_seconds);
        }
        batch(&load, load.times / 4); // another job has had the caches
        double seconds = batch(&load, load.times);
        if (rank == 0)
            printf("%s %.2f\n", name, seconds * 1e9 / (double)load.times);
        fflush(stdout);
    }
    finish(&load);
    fclose(turns);
}

static struct work work_open(enum kind kind)
{
    struct work work = {.window = window_open(kind, WINDOW_BYTES)};
    work.buffer = allocated(aligned_alloc(PAGE, WINDOW_BYTES));
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &(int){rank ^ 1}, &work.partner);
    MPI_Group_free(&world);
    return work;
}

static void work_close(struct work *work)
{
    MPI_Group_free(&work->partner);
    free(work->buffer);
    window_close(&work->window);
}

static void check_server(const struct window *window, const char *expected)
{
    const char *server = window_is_shmwin(window) ? "shmwin" : "stock";
    if (strcmp(server, expected) != 0)
        fail("the wrong component serves the window", server);
}

static void time_first_window(const char *server, enum kind kind, const char *name)
{
    char shape_name[64];
    if (sscanf(name, "first/window/%63s", shape_name) != 1)
        fail("not first/window/SHAPE", name);
    struct shape shape = shape_named(shape_name);
    for (int i = 0; i < WARM_UPS; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    struct window window = window_open(kind, shape_span(&shape));
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    check_server(&window, server);
    window_close(&window);
    if (rank == 0)
        printf("%s %.2f\n", name, seconds * 1e9);
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        fail("usage", "rmabench shmwin|stock KIND MILLISECONDS TURNS|first/window/SHAPE");
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks % 2)
        fail("ranks work in pairs", "start an even number");

    if (argc == 4) {
        time_first_window(argv[1], kind_named(argv[2]), argv[3]);
    } else {
        struct work work = work_open(kind_named(argv[2]));
        check_server(&work.window, argv[1]);
        take_turns(argv[4], &work, strtod(argv[3], NULL) / 1e3);
        work_close(&work);
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
