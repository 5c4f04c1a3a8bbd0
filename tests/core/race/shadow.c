// The shadow against a plain table of bytes, and when it runs out of room.
#include "osc_sm/tools/race/shadow.h"
#include "tests/core/support/support.h"

enum { CELLS = 8, BYTES = CELLS * SHMWIN_CELL_BYTES };

static struct shmwin_cell cells[CELLS];
static uint64_t dropped, first, last;
static size_t races;

static void note(const struct shmwin_shadow *shadow, const struct shmwin_race *race)
{
    (void)shadow;
    races++;
    first = shmwin_min(first, race->first);
    last = shmwin_max(last, race->last);
}

static const struct shmwin_shadow shadow = {cells, CELLS, note, &dropped};

static void reset(void)
{
    memset(cells, 0, sizeof cells);
    dropped = last = races = 0;
    first = UINT64_MAX;
}

static struct shmwin_strip draw_strip(struct rng *rng, unsigned char *marks, unsigned char mark)
{
    size_t size = 1 + rng_below(rng, rng_below(rng, 2) ? 9 : 700),
           stride = size + rng_below(rng, 300);
    size_t at = rng_below(rng, BYTES - size),
           count = 1 + rng_below(rng, 1 + (BYTES - at - size) / stride);
    for (size_t i = 0; i < size * count; i++)
        marks[at + i / size * stride + i % size] |= mark;
    return rng_below(rng, 2)
               ? (struct shmwin_strip){at, (ptrdiff_t)stride, size, count}
               : (struct shmwin_strip){at + (count - 1) * stride, -(ptrdiff_t)stride, size, count};
}

static void strips_race_exactly_where_they_meet(void **state)
{
    (void)state;
    struct rng rng = {15};
    struct shmwin_clock clock = {.own = 1, .count = 2};
    for (int trial = 0; trial < 3000; trial++) {
        unsigned char marks[BYTES] = {0};
        reset();
        shmwin_shadow_enter(&shadow, draw_strip(&rng, marks, 1),
                            (struct shmwin_access){.kind = SHMWIN_STORE, .stamp = 1}, &clock);
        shmwin_shadow_check(&shadow, draw_strip(&rng, marks, 2),
                            (struct shmwin_access){.kind = SHMWIN_LOAD, .timeline = 1}, &clock);
        const unsigned char *low = memchr(marks, 3, BYTES), *high = memrchr(marks, 3, BYTES);
        assert_int_equal(races > 0, low != NULL);
        assert_true(!low || (first == (size_t)(low - marks) && last == (size_t)(high - marks)));
    }
}

static void lost_history_is_counted_and_raises_no_alarm(void **state)
{
    (void)state;
    struct shmwin_clock clock = {.own = 100, .count = 101};
    reset();
    for (uint16_t rank = 0; rank < 100; rank++) {
        clock.times[rank] = 5;
        shmwin_shadow_enter(
            &shadow, (struct shmwin_strip){rank % 2 * BYTES + rank, 0, 1, 1},
            (struct shmwin_access){.kind = SHMWIN_REMOTE_WRITE, .timeline = rank, .stamp = 5},
            &clock);
        shmwin_shadow_enter(
            &shadow, (struct shmwin_strip){SHMWIN_CELL_BYTES + rank, 0, 1, 1},
            (struct shmwin_access){.kind = SHMWIN_REMOTE_WRITE, .timeline = rank, .stamp = 5},
            &clock);
    }
    assert_int_equal(dropped, 99 + 100 - SHMWIN_CELL_RECORDS);
    const struct shmwin_access all = {.kind = SHMWIN_REMOTE_WRITE, .timeline = 100};
    shmwin_shadow_check(&shadow, (struct shmwin_strip){0, 0, BYTES, 1}, all, &clock);
    assert_int_equal(races, 0);
    clock.times[99] = 4;
    shmwin_shadow_check(&shadow, (struct shmwin_strip){0, 0, BYTES, 1}, all, &clock);
    assert_int_equal(races, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strips_race_exactly_where_they_meet),
        cmocka_unit_test(lost_history_is_counted_and_raises_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
