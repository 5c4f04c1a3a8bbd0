// Every predefined operation on every type that the standard allows it for, through every call of
// the accumulate family.
#include <stdlib.h>
#include <string.h>

#include "tests/mpi/model/element.h"
#include "tests/mpi/support/access.h"
#include "tests/mpi/support/epoch.h"
#include "tests/mpi/support/suite.h"

enum { IMAGE_BYTES = 256 << 10, MOST_TRIALS = 512, MARGIN = 32 };

// The single ones come first. 67 bytes fill the widest vector and leave a tail.
static const struct shape {
    int count, stride;
    size_t misalignment;
} shapes[] = {{1, 1, 0}, {1, 1, 3}, {3, 1, 0}, {67, 1, 0}, {35, 1, 1}, {9, 2, 0}};

struct trial {
    enum call call;
    const struct operation *operation;
    struct shape shape;
    size_t offset; // in every image
};

// All trials of one type share an epoch. Every rank draws the same values, so what it expects of
// its target is what it expects of its own memory.
struct batch {
    const struct element *element;
    struct trial trials[MOST_TRIALS];
    int trial_count;
    size_t used;
    alignas(MARGIN) char target[IMAGE_BYTES], origin[IMAGE_BYTES], compare[IMAGE_BYTES],
        result[IMAGE_BYTES], expected_target[IMAGE_BYTES], expected_result[IMAGE_BYTES];
};

static struct batch batch;
static struct rng rng = {1};

static size_t local_offset(const struct trial *trial, int index)
{
    return trial->offset + (size_t)index * batch.element->extent;
}

static size_t target_offset(const struct trial *trial, int index)
{
    return local_offset(trial, index * trial->shape.stride);
}

static void draw_and_predict(const struct trial *trial, int index)
{
    const struct element *element = batch.element;
    size_t local = local_offset(trial, index), remote = target_offset(trial, index);
    char *target = batch.target + remote, *expected = batch.expected_target + remote;
    element_randomize(element, target, &rng);
    element_randomize(element, batch.origin + local, &rng);
    element_apply(element, MPI_REPLACE, expected, target);
    if (calls[trial->call].fetches)
        element_apply(element, MPI_REPLACE, batch.expected_result + local, target);

    if (trial->call == COMPARE_AND_SWAP) {
        bool matches = rng_below(&rng, 2);
        memcpy(batch.compare + local, target, element->extent);
        if (!matches) {
            batch.compare[local + rng_below(&rng, element->extent)] ^= 1;
            return;
        }
    }
    element_apply(element, trial->operation->op, expected, batch.origin + local);
}

static void add_trial(enum call call, const struct operation *operation, struct shape shape)
{
    CHECK(batch.trial_count < MOST_TRIALS);
    struct trial *trial = &batch.trials[batch.trial_count++];
    *trial = (struct trial){call, operation, shape, batch.used + shape.misalignment};
    size_t end = shmwin_round_up(target_offset(trial, shape.count) + 1, MARGIN);
    size_t start = batch.used, bytes = end - start;
    CHECK(end <= IMAGE_BYTES);
    batch.used = end;

    memset(batch.origin + start, 0x11, bytes);
    memset(batch.target + start, 0x22, bytes);
    memset(batch.expected_target + start, 0x22, bytes);
    memset(batch.result + start, 0x33, bytes);
    memset(batch.expected_result + start, 0x33, bytes);
    for (int i = 0; i < shape.count; i++)
        draw_and_predict(trial, i);
}

static void add_trials(const struct operation *operation)
{
    for (enum call call = 0; call < CALL_COUNT; call++) {
        bool swaps = call == COMPARE_AND_SWAP && operation->op == MPI_REPLACE &&
                     batch.element->family & SWAPPABLE;
        bool reduces = calls[call].takes_op && (calls[call].fetches || operation->op != MPI_NO_OP);
        if (!swaps && !reduces)
            continue;
        for (int i = 0; i < COUNT_OF(shapes); i++)
            add_trial(call, operation, shapes[calls[call].is_single ? i % 2 : i]);
    }
}

static void describe(const struct trial *trial)
{
    check_detail("%s with %s on %d x %s, stride %d, misaligned by %zu", calls[trial->call].name,
                 trial->operation->name, trial->shape.count, batch.element->name,
                 trial->shape.stride, trial->shape.misalignment);
}

static void issue(const struct window *window, const struct trial *trial)
{
    size_t offset = trial->offset;
    struct access access =
        access_of(trial->call, batch.origin + offset, batch.result + offset, trial->shape.count,
                  batch.element->type, world.next, window_at(window, world.next, offset));
    access.op = trial->operation->op;
    access.compare = batch.compare + offset;
    if (trial->shape.stride > 1) {
        MPI_Type_vector(trial->shape.count, 1, trial->shape.stride, access.type, &access.type);
        MPI_Type_commit(&access.type);
        access.count = 1;
    }
    int code = access_issue(&access, window->win);
    if (code != MPI_SUCCESS)
        describe(trial);
    CHECK_CLASS(code, MPI_SUCCESS);
    if (trial->shape.stride > 1)
        MPI_Type_free(&access.type);
}

static void verify(const struct trial *trial)
{
    for (int i = 0; i < trial->shape.count; i++) {
        size_t local = local_offset(trial, i), remote = target_offset(trial, i);
        element_normalize(batch.element, batch.target + remote, batch.expected_target + remote);
        element_normalize(batch.element, batch.result + local, batch.expected_result + local);
    }
    size_t start = trial->offset - trial->shape.misalignment;
    size_t bytes = shmwin_round_up(target_offset(trial, trial->shape.count) + 1, MARGIN) - start;
    describe(trial);
    CHECK_BYTES(batch.target + start, batch.expected_target + start, bytes);
    CHECK_BYTES(batch.result + start, batch.expected_result + start, bytes);
}

static void run_batch(const struct window *window)
{
    memcpy(window->base, batch.target, batch.used);
    ring_begin(window, BY_LOCK_ALL);
    for (int i = 0; i < batch.trial_count; i++)
        issue(window, &batch.trials[i]);
    ring_end(window, BY_LOCK_ALL);
    memcpy(batch.target, window->base, batch.used);
    for (int i = 0; i < batch.trial_count; i++)
        verify(&batch.trials[i]);
}

static void every_op_on_every_type(const struct kind *kind)
{
    struct window window = window_open(kind, IMAGE_BYTES);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    for (batch.element = elements; batch.element->name; batch.element++) {
        batch.trial_count = 0;
        batch.used = 0;
        for (const struct operation *operation = operations; operation->name; operation++)
            if (operation->families & batch.element->family)
                add_trials(operation);
        run_batch(&window);
    }
    window_close(&window);
}

// The model's values are exact in a float, so they cannot show a sum done in too narrow a type.
static void sums_keep_their_precision(const struct kind *kind)
{
    struct numbers {
        long double wide[2];
        double twice[2];
    } tiny = {{0x1p-60L, 0x1p-60L}, {0x1p-50, 0x1p-50}};
    for (int count = 1; count <= 2; count++) {
        struct window window = window_open(kind, sizeof tiny);
        struct numbers *own = window.base;
        *own = (struct numbers){{1, 1}, {1, 1}};
        ring_begin(&window, BY_FENCE);
        MPI_Accumulate(tiny.wide, count, MPI_LONG_DOUBLE, world.next,
                       window_at(&window, world.next, 0), count, MPI_LONG_DOUBLE, MPI_SUM,
                       window.win);
        MPI_Accumulate(tiny.twice, count, MPI_DOUBLE, world.next,
                       window_at(&window, world.next, offsetof(struct numbers, twice)), count,
                       MPI_DOUBLE, MPI_SUM, window.win);
        ring_end(&window, BY_FENCE);
        CHECK(own->wide[count - 1] == 1 + 0x1p-60L && own->twice[count - 1] == 1 + 0x1p-50);
        window_close(&window);
    }
}

static void no_op_ignores_the_origin(const struct kind *kind)
{
    struct window window = window_open(kind, 4 * sizeof(int));
    int *own = window.base, many[4] = {0}, one = 0;
    for (int i = 0; i < 4; i++)
        own[i] = 10 * world.rank + i + 1;
    MPI_Aint disp = window_at(&window, world.next, 0);
    ring_begin(&window, BY_FENCE);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, many, 2, MPI_INT, world.next, disp, 2, MPI_INT,
                       MPI_NO_OP, window.win);
    MPI_Get_accumulate(NULL, 1000, MPI_DOUBLE, many + 2, 2, MPI_INT, world.next,
                       disp + 2 * (MPI_Aint)sizeof(int), 2, MPI_INT, MPI_NO_OP, window.win);
    MPI_Fetch_and_op(NULL, &one, MPI_INT, world.next, disp, MPI_NO_OP, window.win);
    ring_end(&window, BY_FENCE);
    CHECK_EQUAL(one, 10 * world.next + 1);
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(many[i], 10 * world.next + i + 1);
        CHECK_EQUAL(own[i], 10 * world.rank + i + 1);
    }
    window_close(&window);
}

int main(void)
{
    suite_start(MPI_THREAD_SINGLE);
    RUN_ON_KINDS(every_op_on_every_type);
    RUN_ON_KINDS(sums_keep_their_precision);
    RUN_ON_KINDS(no_op_ignores_the_origin);
    return suite_finish();
}
