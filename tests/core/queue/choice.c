// Feeds the choice with made-up times, so nothing here depends on the machine.
#include "tests/core/support/support.h"

#include "shmem/queue/choice.h"

enum { BYTES = 4096, TURNS = 4096, FAST_NS = 1000, SLOW_NS = 3000 };

// Returns how many of the transfers took the lane. Every `hiccups`th timed one takes much longer.
static int count_lanes(struct shmwin_choice *choice, int turns, uint64_t lane_ns, uint64_t vm_ns,
                       int hiccups)
{
    int lanes = 0, timed = 0;
    for (int i = 0; i < turns; i++) {
        struct shmwin_turn turn = shmwin_choice_take_turn(choice);
        uint64_t ns = turn.way == SHMWIN_BY_LANE ? lane_ns : vm_ns;
        lanes += turn.way == SHMWIN_BY_LANE;
        if (turn.trial)
            shmwin_trial_add(turn.trial, BYTES, hiccups && ++timed % hiccups == 0 ? 100 * ns : ns);
    }
    return lanes;
}

static void a_few_transfers_pay_for_no_trial(void **state)
{
    (void)state;
    assert_int_equal(count_lanes(&(struct shmwin_choice){0}, 32, FAST_NS, SLOW_NS, 0), 0);
}

static void it_follows_the_faster_way(void **state)
{
    (void)state;
    struct shmwin_choice choice = {0};
    for (int move = 0; move < 3; move++) {
        assert_in_range(count_lanes(&choice, TURNS, FAST_NS, SLOW_NS, 0), TURNS * 49 / 50, TURNS);
        assert_in_range(count_lanes(&choice, TURNS, SLOW_NS, FAST_NS, 0), 1, TURNS / 50);
    }
}

static void one_slow_turn_does_not_decide(void **state)
{
    (void)state;
    assert_in_range(count_lanes(&(struct shmwin_choice){0}, TURNS, FAST_NS, SLOW_NS, 6),
                    TURNS * 49 / 50, TURNS);
    assert_in_range(count_lanes(&(struct shmwin_choice){0}, TURNS, SLOW_NS, FAST_NS, 7), 1,
                    TURNS / 50);
}

static void every_size_has_a_class(void **state)
{
    (void)state;
    for (size_t bytes = SHMWIN_CHOICE_FROM; bytes < SHMWIN_CHOICE_BELOW; bytes++) {
        assert_in_range(shmwin_choice_class(bytes), 0, SHMWIN_CHOICE_CLASSES - 1);
        assert_int_equal(bytes / SHMWIN_CHOICE_FROM >> shmwin_choice_class(bytes), 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_transfers_pay_for_no_trial),
        cmocka_unit_test(it_follows_the_faster_way),
        cmocka_unit_test(one_slow_turn_does_not_decide),
        cmocka_unit_test(every_size_has_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
