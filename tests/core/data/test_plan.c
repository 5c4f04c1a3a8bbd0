// Plans and cursors visit the bytes of a layout in order, whatever its shape.
#include "tests/core/data/shape.h"

enum { SHAPES = 3000, STEPS = 1024 };

struct fixture {
    struct shmwin_planner planner;
    struct shmwin_plan plan;
    struct shmwin_step steps[STEPS];
    int32_t entries[STEPS * SHMWIN_PLAN_LISTED];
};

static struct fixture fixture;

static struct shmwin_planner *start(void)
{
    shmwin_planner_start(&fixture.planner, fixture.steps, fixture.entries);
    return &fixture.planner;
}

static bool finish(void)
{
    return shmwin_planner_finish(&fixture.planner, 0, &fixture.plan);
}

static uintptr_t address_of(const struct shape *shape, size_t i)
{
    return (uintptr_t)shape->memory + shape_index(shape, i);
}

static void spans_are_exact(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (int i = 0; i < SHAPES; i++) {
        struct shape *shape = shape_new(&rng, 1 + rng_below(&rng, 8), 100, 100);
        struct shmwin_span span = shape->plan.span;
        assert_true(shmwin_span_repeat(&span, shape->items, shape->plan.extent));
        assert_int_equal(span.low, shape->low);
        assert_int_equal(span.high, shape->high);
        shape_check_and_free(shape);
    }
}

static size_t check_strip(const struct shape *shape, size_t done, struct shmwin_strip strip)
{
    assert_true(strip.size * strip.count <= shape->bytes - done);
    for (size_t block = 0; block < strip.count; block++)
        for (size_t byte = 0; byte < strip.size; byte++)
            assert_int_equal(strip.at + block * (size_t)strip.stride + byte,
                             address_of(shape, done++));
    return done;
}

static void strips_cover_the_bytes_in_order(void **state)
{
    (void)state;
    struct rng rng = {2};
    for (int i = 0; i < SHAPES; i++) {
        struct shape *shape = shape_new(&rng, 1 + rng_below(&rng, 8), 500, 100);
        struct shmwin_cursor cursor;
        shape_cursor(shape, &cursor);
        for (size_t done = 0; done < shape->bytes;) {
            size_t most = rng_below(&rng, 2) ? SIZE_MAX : 1 + rng_below(&rng, 100);
            struct shmwin_strip strip = shmwin_cursor_take(&cursor, most);
            assert_in_range(strip.size * strip.count, 1, most);
            done = check_strip(shape, done, strip);
        }
        assert_int_equal(shmwin_cursor_run_length(&cursor), 0);
        shape_check_and_free(shape);
    }
}

static void a_cursor_can_begin_anywhere(void **state)
{
    (void)state;
    struct rng rng = {3};
    for (int i = 0; i < SHAPES; i++) {
        struct shape *shape = shape_new(&rng, 1 + rng_below(&rng, 8), 500, 100);
        struct shmwin_cursor cursor;
        size_t done = rng_below(&rng, shape->bytes);
        shape_cursor(shape, &cursor);
        shmwin_cursor_seek(&cursor, done);
        while (done < shape->bytes)
            done = check_strip(shape, done, shmwin_cursor_take(&cursor, SIZE_MAX));
        assert_int_equal(shmwin_cursor_run_length(&cursor), 0);
        shape_check_and_free(shape);
    }
}

static void a_regular_plan_is_small(void **state)
{
    (void)state;
    struct shmwin_planner *planner = start();
    struct shmwin_body whole = shmwin_planner_open_loop(planner);
    struct shmwin_body plane = shmwin_planner_open_loop(planner);
    shmwin_planner_add(planner, 0, 8, 1000, 16);
    shmwin_planner_close_loop(planner, &plane, 1000, 16000); // continues the row
    shmwin_planner_close_loop(planner, &whole, 1000, 20000000);
    assert_true(finish());
    assert_int_equal(fixture.plan.length, 2);
    assert_int_equal(fixture.steps[0].count, 1000000);
    assert_int_equal(planner->listed, 0);
}

static void scattered_blocks_make_one_list(void **state)
{
    (void)state;
    struct rng rng = {4};
    struct shmwin_planner *planner = start();
    shmwin_planner_add(planner, 0, 8, 1, 0);
    shmwin_planner_add(planner, -40, 8, 1, 0);
    for (int i = 2; i < STEPS; i++)
        shmwin_planner_add(planner, (ptrdiff_t)rng_below(&rng, 1 << 20),
                           8 * (1 + rng_below(&rng, 4)), 1, 0);
    assert_true(finish());
    assert_int_equal(fixture.plan.length, 1);
}

// As in a type made of absolute addresses.
static void offsets_may_be_far_apart(void **state)
{
    (void)state;
    const ptrdiff_t offsets[] = {0, 24, 1L << 31, 1L << 46, (1L << 46) - 64, 16, -(1L << 32)};
    struct shmwin_planner *planner = start();
    for (size_t i = 0; i < SHMWIN_COUNT_OF(offsets); i++)
        shmwin_planner_add(planner, offsets[i], 8, 2, 16L << 5 * i);
    assert_true(finish());

    struct shmwin_cursor cursor;
    shmwin_cursor_start(&cursor, &fixture.plan, 0, 1);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(offsets); i++) {
        assert_int_equal(shmwin_cursor_take(&cursor, 8).at, offsets[i]);
        assert_int_equal(shmwin_cursor_take(&cursor, 8).at, offsets[i] + (16L << 5 * i));
    }
}

static void overflowing_offsets_are_refused(void **state)
{
    (void)state;
    shmwin_planner_add(start(), PTRDIFF_MAX - 8, 8, 1, 0);
    assert_true(finish());
    shmwin_planner_add(start(), PTRDIFF_MAX - 7, 8, 1, 0);
    assert_false(finish());
    shmwin_planner_add(start(), 0, 8, 5, 1L << 62);
    assert_false(finish());

    struct shmwin_body outer = shmwin_planner_open_loop(start());
    shmwin_planner_add(&fixture.planner, -1, 8, 1, 0);
    shmwin_planner_close_loop(&fixture.planner, &outer, 3, -(1L << 62));
    assert_false(finish());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_are_exact),
        cmocka_unit_test(strips_cover_the_bytes_in_order),
        cmocka_unit_test(a_cursor_can_begin_anywhere),
        cmocka_unit_test(a_regular_plan_is_small),
        cmocka_unit_test(scattered_blocks_make_one_list),
        cmocka_unit_test(offsets_may_be_far_apart),
        cmocka_unit_test(overflowing_offsets_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
