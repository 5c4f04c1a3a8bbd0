// Reservations: who holds one, and for how long others give way to it.
#include "tests/core/support/support.h"

#include "shmem/sync/reservation.h"

#define MS UINT64_C(1000000)
#define RESERVED (5000 * MS)

static void the_oldest_waiter_holds_the_reservation(void **state)
{
    (void)state;
    struct shmwin_reservation reservation = {0};
    assert_false(shmwin_reservation_blocks(&reservation, RESERVED, RESERVED));
    shmwin_reservation_make(&reservation, RESERVED + 2);
    shmwin_reservation_make(&reservation, RESERVED);
    shmwin_reservation_make(&reservation, RESERVED + 1);
    assert_false(shmwin_reservation_blocks(&reservation, RESERVED - 1, RESERVED + 3));
    assert_false(shmwin_reservation_blocks(&reservation, RESERVED, RESERVED + 3));
    assert_true(shmwin_reservation_blocks(&reservation, RESERVED + 1, RESERVED + 3));

    shmwin_reservation_drop(&reservation, RESERVED + 1);
    assert_true(shmwin_reservation_exists(&reservation));
    shmwin_reservation_drop(&reservation, RESERVED);
    assert_false(shmwin_reservation_exists(&reservation));
}

// In milliseconds, during the first `span` of a reservation.
static uint64_t longest_spell(bool barred, uint64_t span)
{
    struct shmwin_reservation reservation = {0};
    shmwin_reservation_make(&reservation, RESERVED);
    uint64_t longest = 0, spell = 0;
    for (uint64_t age = 0; age < span; age++) {
        spell =
            shmwin_reservation_blocks(&reservation, RESERVED + 1, RESERVED + 1 + age * MS) == barred
                ? spell + 1
                : 0;
        longest = shmwin_max(longest, spell);
    }
    return longest;
}

static void pauses_and_gaps_grow_with_the_wait(void **state)
{
    (void)state;
    for (uint64_t span = 16; span < 30000; span *= 3) {
        assert_in_range(longest_spell(true, span), span / 8, span / 2);
        assert_in_range(longest_spell(false, span), span / 8, span / 2);
    }
}

static void no_pause_lasts_nine_seconds(void **state)
{
    (void)state;
    assert_in_range(longest_spell(true, 600000), 8000, 8999);
}

static void the_gaps_of_all_reservations_meet(void **state)
{
    (void)state;
    enum { WAITERS = 12, APART_MS = 1433, LONGEST_PERIOD_MS = 17200 };
    struct shmwin_reservation reservations[WAITERS] = {0};
    for (uint64_t i = 0; i < WAITERS; i++)
        shmwin_reservation_make(&reservations[i], RESERVED + i * APART_MS * MS);
    for (uint64_t since = RESERVED + 20000 * MS; since < 200000 * MS; since += 7000 * MS) {
        bool barred = true;
        for (uint64_t waited = 0; barred && waited < LONGEST_PERIOD_MS; waited++) {
            barred = false;
            for (int i = 0; i < WAITERS; i++)
                barred |= shmwin_reservation_blocks(&reservations[i], since, since + waited * MS);
        }
        assert_false(barred);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_waiter_holds_the_reservation),
        cmocka_unit_test(pauses_and_gaps_grow_with_the_wait),
        cmocka_unit_test(no_pause_lasts_nine_seconds),
        cmocka_unit_test(the_gaps_of_all_reservations_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
