// Feeds the choice with made-up times, so nothing here depends on the machine.
#include "tests/core/support/support.h"

#include "shmem/queue/choice.h"

enum { BYTES = 4096, TURNS = 16384 };

// What transfers take. The lane's times repeat, and end with a 0.
struct times {
    uint64_t vm_ns, lane_ns[16];
};

static uint64_t total_ns(struct shmwin_choice *choice, int turns, struct times times)
{
    uint64_t total = 0;
    for (int turn = 0, lane = 0; turn < turns; turn++) {
        enum shmwin_way way = shmwin_choice_next(choice);
        uint64_t ns = way == SHMWIN_BY_LANE ? times.lane_ns[lane++] : times.vm_ns;
        lane = times.lane_ns[lane] ? lane : 0;
        if (way != SHMWIN_BY_VM)
            shmwin_choice_report(choice, way, BYTES, ns);
        total += ns;
    }
    return total;
}

static void a_few_transfers_pay_for_no_attempt(void **state)
{
    (void)state;
    assert_int_equal(total_ns(&(struct shmwin_choice){0}, 128, (struct times){1000, {4000}}),
                     128000);
}

static void it_follows_the_faster_way(void **state)
{
    (void)state;
    static const struct times phases[] = {{3000, {1000}}, {1000, {4000}}, {2000, {1000}}};
    struct shmwin_choice choice = {0};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(phases); i++) {
        total_ns(&choice, TURNS, phases[i]);
        assert_in_range(total_ns(&choice, TURNS, phases[i]), TURNS * 1000, TURNS * 1020);
    }
}

// The lane is quick while the target polls, and stalls when it has left.
static void the_mean_decides(void **state)
{
    (void)state;
    const struct times seldom = {3000, {9000, 1000, 1000, 1000, 1000, 1000, 1000, 1000}},
                       often = {3000, {1000, 1000, 1000, 1000, 1000, 1000, 1000, 33000}};
    assert_in_range(total_ns(&(struct shmwin_choice){0}, TURNS, seldom), 0, TURNS * 2040);
    assert_in_range(total_ns(&(struct shmwin_choice){0}, TURNS, often), 0, TURNS * 3060);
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
        cmocka_unit_test(a_few_transfers_pay_for_no_attempt),
        cmocka_unit_test(it_follows_the_faster_way),
        cmocka_unit_test(the_mean_decides),
        cmocka_unit_test(every_size_has_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
