// The size of a window's shared control state.
#include "tests/core/support/support.h"

#include "shmem/atomic/stripes.h"
#include "shmem/sync/barrier.h"
#include "shmem/sync/lock.h"
#include "shmem/sync/signal.h"

static size_t control_bytes(int ranks)
{
    size_t parts[] = {shmwin_barrier_bytes(ranks), shmwin_locks_bytes(ranks),
                      shmwin_signals_bytes(ranks),
                      shmwin_stripes_bytes(ranks, (size_t)ranks * 4096)};
    size_t bytes = 0;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(parts); i++) {
        assert_int_equal(parts[i] % SHMWIN_LINE, 0); // so that the parts can follow each other
        bytes += parts[i];
    }
    return bytes;
}

static void a_small_window_takes_at_most_a_kibibyte_per_rank(void **state)
{
    (void)state;
    for (int ranks = 2; ranks <= 256; ranks++)
        assert_in_range(control_bytes(ranks) / (size_t)ranks, 1, 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_window_takes_at_most_a_kibibyte_per_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
