// Bulk updates give the reference's results in any layout, and touch an element only while they own
// its stripe.
#include "shmem/atomic/bulk.h"
#include "shmem/atomic/stripes.h"
#include "tests/core/data/reference.h"
#include "tests/core/data/shape.h"

#include <sched.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 2500, WINDOW = 1 << 20 };

static struct shmwin_stripes new_stripes(int ranks)
{
    struct shmwin_stripes stripes;
    shmwin_stripes_init(&stripes, shared_alloc(shmwin_stripes_bytes(ranks, WINDOW)), ranks, WINDOW,
                        0);
    return stripes;
}

static void free_stripes(struct shmwin_stripes *stripes)
{
    shared_free(stripes->visitors, shmwin_stripes_bytes(stripes->ranks, WINDOW));
}

static struct shmwin_update random_update(struct rng *rng, struct shmwin_stripes *stripes)
{
    struct shmwin_update update = {.stripes = rng_below(rng, 4) ? stripes : NULL,
                                   .key_bias = rng_next(rng)};
    do {
        update.op = (enum shmwin_op)rng_below(rng, SHMWIN_OPS);
        update.type = (enum shmwin_type)rng_below(rng, SHMWIN_TYPES);
    } while (!reference_has(update.op, update.type));
    return update;
}

static void read_element(const struct shape *shape, size_t at, void *element, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)element)[i] = shape->memory[shape_index(shape, at + i)];
}

static void write_element(const struct shape *shape, unsigned char *memory, size_t at,
                          const void *element, size_t size)
{
    for (size_t i = 0; i < size; i++)
        memory[shape_index(shape, at + i)] = ((const unsigned char *)element)[i];
}

// One in four has gaps inside its elements.
static struct shape *random_elements(struct rng *rng, enum shmwin_type type, size_t bytes, bool run)
{
    size_t size = shmwin_type_size(type), unit = rng_below(rng, 4) ? size : 2;
    struct shape *shape = run ? shape_new_run(rng, bytes)
                              : shape_new(rng, unit, bytes, rng_below(rng, 8) ? 100 : 10000);
    for (size_t at = 0; at < bytes; at += size) {
        char element[LARGEST_ELEMENT];
        reference_random(rng, type, element);
        write_element(shape, shape->memory, at, element, size);
        write_element(shape, shape->expected, at, element, size);
    }
    return shape;
}

static void check_bulk(struct rng *rng, const struct shmwin_update *update, bool fetch)
{
    size_t size = shmwin_type_size(update->type), count = 1 + rng_below(rng, 100);
    struct shape *target = random_elements(rng, update->type, count * size, false);
    struct shape *origin = random_elements(rng, update->type, count * size, rng_below(rng, 2));
    struct shape *result = random_elements(rng, update->type, count * size, rng_below(rng, 2));
    char old[100][LARGEST_ELEMENT], operand[LARGEST_ELEMENT], actual[LARGEST_ELEMENT];
    for (size_t i = 0; i < count; i++)
        read_element(target, i * size, old[i], size);

    struct shmwin_cursor targets, origins, results;
    shape_cursor(target, &targets);
    shape_cursor(origin, &origins);
    shape_cursor(result, &results);
    for (size_t left = count, part; left; left -= part) {
        part = rng_below(rng, 2) ? left : rng_below(rng, left + 1);
        shmwin_update_bulk(update, &targets, update->op == SHMWIN_NO_OP ? NULL : &origins,
                           fetch ? &results : NULL, part * size);
    }

    for (size_t i = 0; i < count; i++) {
        if (fetch)
            write_element(result, result->expected, i * size, old[i], size);
        read_element(origin, i * size, operand, size);
        read_element(target, i * size, actual, size);
        reference_combine(update->op, update->type, old[i], operand);
        assert_true(reference_equal(update->type, actual, old[i]));
        write_element(target, target->expected, i * size, actual, size);
    }
    shape_check_and_free(target);
    shape_check_and_free(origin);
    shape_check_and_free(result);
}

static void random_layouts_match_the_reference(void **state)
{
    (void)state;
    struct rng rng = {1};
    struct shmwin_stripes stripes = new_stripes(1);
    for (int round = 0; round < ROUNDS; round++) {
        struct shmwin_update update = random_update(&rng, &stripes);
        check_bulk(&rng, &update, round % 2);
    }
    free_stripes(&stripes);
}

static void pack(enum shmwin_type type, char *packed, const char *gapped)
{
    const struct shmwin_element *pair = &shmwin_elements[type];
    size_t value_size = (size_t)(pair->size - pair->index_size);
    memcpy(packed, gapped, value_size);
    memcpy(packed + value_size, gapped + pair->index_offset, pair->index_size);
}

static void unpack(enum shmwin_type type, char *gapped, const char *packed)
{
    const struct shmwin_element *pair = &shmwin_elements[type];
    size_t value_size = (size_t)(pair->size - pair->index_size);
    memcpy(gapped, packed, value_size);
    memcpy(gapped + pair->index_offset, packed + value_size, pair->index_size);
}

static void check_run(struct rng *rng, const struct shmwin_update *update, bool fetch)
{
    enum { MOST = 200, ROOM = (MOST + 1) * LARGEST_ELEMENT };
    char target[ROOM], origin[ROOM], result[ROOM], expected_target[ROOM], expected_result[ROOM];
    char old[MOST][LARGEST_ELEMENT], operand[LARGEST_ELEMENT], actual[LARGEST_ELEMENT];
    size_t extent = shmwin_type_extent(update->type), count = 1 + rng_below(rng, MOST);
    size_t shift = rng_below(rng, 16);
    memset(target, 1, ROOM);
    memset(origin, 2, ROOM);
    memset(result, 3, ROOM);
    memset(expected_target, 1, ROOM);
    memset(expected_result, 3, ROOM);
    for (size_t i = 0; i < count; i++) {
        reference_random(rng, update->type, old[i]);
        reference_random(rng, update->type, operand);
        unpack(update->type, target + shift + i * extent, old[i]);
        unpack(update->type, origin + i * extent, operand);
        if (fetch)
            unpack(update->type, expected_result + i * extent, old[i]);
        reference_combine(update->op, update->type, old[i], operand);
    }
    shmwin_update_run(update, target + shift, update->op == SHMWIN_NO_OP ? NULL : origin,
                      fetch ? result : NULL, count);
    for (size_t i = 0; i < count; i++) {
        pack(update->type, actual, target + shift + i * extent);
        assert_true(reference_equal(update->type, actual, old[i]));
        unpack(update->type, expected_target + shift + i * extent, actual);
    }
    assert_int_equal(memcmp(target, expected_target, ROOM), 0);
    assert_int_equal(memcmp(result, expected_result, ROOM), 0);
}

static void arrays_match_the_reference_and_keep_their_gaps(void **state)
{
    (void)state;
    struct rng rng = {2};
    struct shmwin_stripes stripes = new_stripes(1);
    for (int round = 0; round < ROUNDS; round++) {
        struct shmwin_update update = random_update(&rng, &stripes);
        check_run(&rng, &update, round % 2);
    }
    free_stripes(&stripes);
}

// Rank 0 owns the stripes one after the other and looks for elements that change under it, while
// rank 1 updates them all, over and over.
enum { LAYOUTS = 7, GRANULES = 4, WATCHED = GRANULES * SHMWIN_GRANULE / sizeof(uint64_t) };

struct watch {
    struct shmwin_stripes stripes;
    atomic_int layout; // that rank 1 is to use; LAYOUTS to stop
    atomic_int laps;
    uint64_t words[WATCHED];
};

static void increment(struct watch *watch, const struct shmwin_update *update, int layout)
{
    static uint64_t ones[WATCHED];
    static int32_t list[WATCHED];
    for (size_t i = 0; !list[WATCHED - 1]; i++)
        ones[i] = 1, list[i] = (int32_t)(i * 37 % WATCHED * 8);

    const ptrdiff_t last = (WATCHED - 4) * 8L;
    const struct shmwin_step steps[LAYOUTS - 1][1] = {
        {{.size = WATCHED * 8L, .count = 1}},
        {{.size = 24, .count = WATCHED / 4, .stride = 32}},
        {{.size = 24, .count = WATCHED / 4, .stride = -32, .offset = last}},
        {{.size = 8, .count = WATCHED, .list = list}},
        {{.size = 4, .count = 2L * WATCHED, .stride = 4}},
        {{.size = 32, .count = WATCHED / 64, .stride = 512, .offset = 480}},
    };
    if (layout == LAYOUTS - 1) {
        shmwin_update_run(update, watch->words, ones, NULL, WATCHED);
        return;
    }
    struct shmwin_plan plan = {.steps = steps[layout], .length = 1};
    struct shmwin_cursor target, origin;
    shmwin_cursor_start(&target, &plan, (uintptr_t)watch->words, 1);
    shmwin_cursor_run(&origin, (uintptr_t)ones, sizeof ones);
    shmwin_update_bulk(update, &target, &origin, NULL, plan.steps->size * plan.steps->count);
}

static void watch_granule(struct watch *watch, uintptr_t key_bias, size_t granule)
{
    static uint64_t before[WATCHED];
    uintptr_t key = (uintptr_t)watch->words + key_bias;
    size_t first = WATCHED, end = 0;
    for (size_t i = 0; i < WATCHED; i++)
        if ((key + 8 * i) / SHMWIN_GRANULE == granule)
            first = shmwin_min(first, i), end = i + 1;

    // Wait for the updater to finish a lap, and then to run into the stripe.
    for (int laps = watch->laps; watch->laps == laps;)
        sched_yield();
    struct shmwin_stripe *stripe = shmwin_stripes_own(&watch->stripes, granule * SHMWIN_GRANULE);
    memcpy(before, &watch->words[first], (end - first) * 8);
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    assert_int_equal(memcmp(before, &watch->words[first], (end - first) * 8), 0);
    shmwin_stripes_release(&watch->stripes, stripe);
}

static void watch_or_update(int rank, int size, void *context)
{
    (void)size;
    struct watch *watch = context;
    // The granules' edges cut through an element, and through a block.
    struct shmwin_update update = {SHMWIN_SUM, SHMWIN_U64, &watch->stripes,
                                   SHMWIN_GRANULE - 11 - (uintptr_t)watch->words};
    if (rank == 1) {
        for (int layout; (layout = watch->layout) < LAYOUTS; watch->laps++) {
            increment(watch, &update, layout);
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        }
        return;
    }
    for (; watch->layout < LAYOUTS; watch->layout++)
        for (size_t i = 0; i < 3 * (GRANULES + 1L); i++)
            watch_granule(watch, update.key_bias, i % (GRANULES + 1));
}

static void elements_change_only_under_their_own_stripe(void **state)
{
    (void)state;
    struct watch *watch = shared_alloc(sizeof *watch);
    watch->stripes = new_stripes(2);
    team_run(2, watch_or_update, watch);
    assert_true(watch->words[62] >= (uint64_t)watch->laps);
    free_stripes(&watch->stripes);
    shared_free(watch, sizeof *watch);
}

enum { TICKETS = 3000, DRAWS = 1500, DRAWERS = 3 };

struct lottery {
    struct shmwin_stripes stripes;
    uint64_t counters[TICKETS];
    _Atomic uint64_t drawn[TICKETS]; // the sum of the old values that were fetched
};

static void draw(int rank, int size, void *context)
{
    (void)size;
    struct lottery *lottery = context;
    struct shmwin_update update = {SHMWIN_SUM, SHMWIN_U64, &lottery->stripes, 0};
    uint64_t ones[TICKETS], old[TICKETS], sums[TICKETS] = {0};
    for (int i = 0; i < TICKETS; i++)
        ones[i] = 1;
    team_barrier();
    for (int round = 0; round < DRAWS; round++) {
        struct shmwin_cursor target, origin, result;
        shmwin_cursor_run(&target, (uintptr_t)lottery->counters, sizeof old);
        shmwin_cursor_run(&origin, (uintptr_t)ones, sizeof old);
        shmwin_cursor_strip(&result, (struct shmwin_strip){(uintptr_t)old, 8, 8, TICKETS});
        if ((round + rank) % 2)
            shmwin_update_bulk(&update, &target, &origin, &result, sizeof old);
        else
            shmwin_update_run(&update, lottery->counters, ones, old, TICKETS);
        for (int i = 0; i < TICKETS; i++)
            sums[i] += old[i];
    }
    for (int i = 0; i < TICKETS; i++)
        lottery->drawn[i] += sums[i];
}

static void fetch_and_update_are_one_step(void **state)
{
    (void)state;
    const uint64_t draws = (uint64_t)DRAWS * DRAWERS;
    struct lottery *lottery = shared_alloc(sizeof *lottery);
    lottery->stripes = new_stripes(DRAWERS);
    team_run(DRAWERS, draw, lottery);
    for (int i = 0; i < TICKETS; i++) {
        assert_int_equal(lottery->counters[i], draws);
        assert_int_equal(lottery->drawn[i], draws * (draws - 1) / 2);
    }
    free_stripes(&lottery->stripes);
    shared_free(lottery, sizeof *lottery);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_layouts_match_the_reference),
        cmocka_unit_test(arrays_match_the_reference_and_keep_their_gaps),
        cmocka_unit_test(elements_change_only_under_their_own_stripe),
        cmocka_unit_test(fetch_and_update_are_one_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
