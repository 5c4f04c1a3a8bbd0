// The choice among ways, on made-up costs.
#include "shmem/data/choice.h"
#include "tests/core/support/support.h"

enum { USES = 20000 };

// Returns the mean cost. One timing in 16 meets an interruption.
static float use(struct shmwin_choice *choice, const float *costs, unsigned ways, struct rng *rng)
{
    float sum = 0;
    for (int i = 0; i < USES; i++) {
        struct shmwin_pick pick = shmwin_choice_pick(choice, ways);
        assert_in_range(pick.way, 0, ways - 1);
        sum += costs[pick.way];
        if (pick.is_timed)
            shmwin_choice_note(choice, pick, costs[pick.way] * (rng_below(rng, 16) ? 1.0f : 50.0f));
    }
    return sum / USES;
}

static void it_follows_the_cheapest_way_as_that_changes(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (unsigned ways = 1; ways <= SHMWIN_MOST_WAYS; ways++) {
        struct shmwin_choice choice = {0};
        for (int phase = 0; phase < 20; phase++) {
            float costs[SHMWIN_MOST_WAYS];
            for (unsigned way = 0; way < ways; way++)
                costs[way] = 1.5f + (float)rng_below(&rng, 8);
            costs[rng_below(&rng, ways)] = 1;
            use(&choice, costs, ways, &rng);
            assert_true(use(&choice, costs, ways, &rng) < 1.15f);
        }
    }
}

// Even if the next trial was to be one of a hopeless way, a long time from now.
static void it_soon_leaves_a_way_that_has_become_slow(void **state)
{
    (void)state;
    struct shmwin_choice choice = {0};
    float costs[SHMWIN_MOST_WAYS] = {1, 1.5f, 50, 50};
    for (int i = 0; i < 200; i++) {
        costs[0] = i < 160 ? 1 : 4;
        struct shmwin_pick pick = shmwin_choice_pick(&choice, SHMWIN_MOST_WAYS);
        if (pick.is_timed)
            shmwin_choice_note(&choice, pick, costs[pick.way]);
        assert_true(i < 180 || pick.way == 1);
    }
}

static void a_few_transfers_make_no_trial(void **state)
{
    (void)state;
    struct shmwin_choice choice = {0};
    for (int i = 0; i < 8; i++) {
        struct shmwin_pick pick = shmwin_choice_pick(&choice, SHMWIN_MOST_WAYS);
        assert_int_equal(pick.way, 0);
        if (pick.is_timed)
            shmwin_choice_note(&choice, pick, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_follows_the_cheapest_way_as_that_changes),
        cmocka_unit_test(it_soon_leaves_a_way_that_has_become_slow),
        cmocka_unit_test(a_few_transfers_make_no_trial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
