#include "tests/core/data/shape.h"

#include <stdlib.h>
#include <string.h>

enum { MARGIN = 128, DEEPEST = 3, LOOP_UP_TO_BYTES = 2000 };

struct builder {
    struct rng *rng;
    struct shape *shape;
    struct shmwin_planner planner;
    size_t unit, spread, calls;
    ptrdiff_t low, high; // no byte so far is outside these
};

static void append(struct builder *builder, ptrdiff_t offset)
{
    struct shape *shape = builder->shape;
    if ((shape->bytes & (shape->bytes - 1)) == 0) {
        ptrdiff_t *grown = realloc(shape->offsets, (2 * shape->bytes + 1) * sizeof *grown);
        assert_non_null(grown);
        shape->offsets = grown;
    }
    shape->offsets[shape->bytes++] = offset;
    builder->low = offset < builder->low ? offset : builder->low;
    builder->high = offset >= builder->high ? offset + 1 : builder->high;
}

static ptrdiff_t random_gap(struct builder *builder)
{
    size_t gaps[] = {0, builder->unit, rng_below(builder->rng, 20),
                     rng_below(builder->rng, builder->spread)};
    return (ptrdiff_t)gaps[rng_below(builder->rng, SHMWIN_COUNT_OF(gaps))];
}

// Up or down, by at least `distance`.
static ptrdiff_t random_stride(struct builder *builder, ptrdiff_t distance)
{
    return (distance + random_gap(builder)) * (rng_below(builder->rng, 4) ? 1 : -1);
}

static void add_blocks(struct builder *builder)
{
    static const size_t most_units[] = {1, 1, 2, 4, 9, 70}, most_counts[] = {1, 1, 3, 20};
    size_t units = most_units[rng_below(builder->rng, SHMWIN_COUNT_OF(most_units))];
    size_t counts = most_counts[rng_below(builder->rng, SHMWIN_COUNT_OF(most_counts))];
    ptrdiff_t size = (ptrdiff_t)(builder->unit * (1 + rng_below(builder->rng, units)));
    ptrdiff_t count = 1 + (ptrdiff_t)rng_below(builder->rng, counts);
    ptrdiff_t stride = random_stride(builder, size), reach = (count - 1) * labs(stride);
    ptrdiff_t low = rng_below(builder->rng, 3) ? builder->high + random_gap(builder)
                                               : builder->low - random_gap(builder) - reach - size;
    ptrdiff_t first = stride < 0 ? low + reach : low;

    shmwin_planner_add(&builder->planner, first, (size_t)size, (size_t)count, stride);
    for (ptrdiff_t block = 0; block < count; block++)
        for (ptrdiff_t byte = 0; byte < size; byte++)
            append(builder, first + block * stride + byte);
}

// Repeats the bytes from `first` on, at a stride that keeps them clear of all others.
static ptrdiff_t repeat(struct builder *builder, size_t first, size_t count)
{
    ptrdiff_t stride = random_stride(builder, builder->high - builder->low);
    size_t end = builder->shape->bytes;
    for (size_t lap = 1; lap < count; lap++)
        for (size_t i = first; i < end; i++)
            append(builder, builder->shape->offsets[i] + (ptrdiff_t)lap * stride);
    return stride;
}

static void add_body(struct builder *builder, int depth)
{
    size_t parts = rng_below(builder->rng, 2) ? 1 : 1 + rng_below(builder->rng, depth ? 3 : 12);
    for (; parts; parts--, builder->calls++) {
        if (depth == DEEPEST || builder->calls > 20 || rng_below(builder->rng, 3)) {
            add_blocks(builder);
            continue;
        }
        size_t first = builder->shape->bytes;
        struct shmwin_body outer = shmwin_planner_open_loop(&builder->planner);
        add_body(builder, depth + 1);
        bool small = builder->shape->bytes < LOOP_UP_TO_BYTES &&
                     (size_t)(builder->high - builder->low) < 50 * builder->spread;
        size_t count = small ? 1 + rng_below(builder->rng, 4) : 1;
        shmwin_planner_close_loop(&builder->planner, &outer, count, repeat(builder, first, count));
    }
}

static void give_memory(struct shape *shape, struct rng *rng)
{
    shape->low = PTRDIFF_MAX;
    shape->high = PTRDIFF_MIN;
    for (size_t i = 0; i < shape->bytes; i++) {
        shape->low = shape->offsets[i] < shape->low ? shape->offsets[i] : shape->low;
        shape->high = shape->offsets[i] >= shape->high ? shape->offsets[i] + 1 : shape->high;
    }
    shape->room = (size_t)(shape->high - shape->low) + 2 * (size_t)MARGIN;
    shape->memory = malloc(shape->room);
    shape->expected = malloc(shape->room);
    assert_true(shape->memory && shape->expected);
    memset(shape->memory, (unsigned char)rng_next(rng), shape->room);
    for (size_t i = 0; i < shape->bytes; i++)
        shape->memory[shape_index(shape, i)] = (unsigned char)rng_next(rng);
    memcpy(shape->expected, shape->memory, shape->room);
}

struct shape *shape_new(struct rng *rng, size_t unit, size_t bytes, size_t spread)
{
    struct shape *shape = calloc(1, sizeof *shape);
    assert_non_null(shape);
    struct builder builder = {.rng = rng, .shape = shape, .unit = unit, .spread = spread};
    shmwin_planner_start(&builder.planner, shape->steps, shape->entries);
    add_body(&builder, 0);
    assert_true(builder.planner.length <= builder.calls);
    assert_true(builder.planner.listed <= builder.calls * SHMWIN_PLAN_LISTED);

    for (shape->items = 1; shape->items * shape->bytes < bytes;)
        shape->items++;
    ptrdiff_t extent = repeat(&builder, 0, shape->items);
    assert_true(shmwin_planner_finish(&builder.planner, extent, &shape->plan));
    give_memory(shape, rng);
    return shape;
}

struct shape *shape_new_run(struct rng *rng, size_t bytes)
{
    struct shape *shape = calloc(1, sizeof *shape);
    assert_non_null(shape);
    struct builder builder = {.shape = shape};
    for (size_t i = 0; i < bytes; i++)
        append(&builder, (ptrdiff_t)i);
    shape->steps[0] = (struct shmwin_step){.size = bytes, .count = 1};
    shape->plan = (struct shmwin_plan){.steps = shape->steps, .length = 1};
    shape->items = 1;
    give_memory(shape, rng);
    return shape;
}

void shape_check_and_free(struct shape *shape)
{
    assert_int_equal(memcmp(shape->memory, shape->expected, shape->room), 0);
    free(shape->offsets);
    free(shape->memory);
    free(shape->expected);
    free(shape);
}

void shape_cursor(const struct shape *shape, struct shmwin_cursor *cursor)
{
    uintptr_t base = (uintptr_t)shape->memory + MARGIN - (uintptr_t)shape->low;
    memset(cursor, 0xa5, sizeof *cursor);
    shmwin_cursor_start(cursor, &shape->plan, base, shape->items);
}

size_t shape_index(const struct shape *shape, size_t i)
{
    return (size_t)(shape->offsets[i] - shape->low) + MARGIN;
}
