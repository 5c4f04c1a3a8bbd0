#include "shmem/share/id_pool.h"

#include <errno.h>
#include <stdatomic.h>

#include "tests/core/support/support.h"

enum { THREADS = 4, EACH = 50, ROUNDS = 400 };

static size_t take(struct shmwin_id_pool *pool)
{
    size_t id = SIZE_MAX;
    assert_int_equal(shmwin_id_pool_take(pool, &id), 0);
    return id;
}

static void any_size_is_used_up_in_order(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 63, 64, 65, 128, 100001};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(sizes); i++) {
        struct shmwin_id_pool pool;
        assert_int_equal(shmwin_id_pool_init(&pool, sizes[i]), 0);
        for (size_t id = 0; id < sizes[i]; id++)
            assert_int_equal(take(&pool), id);
        size_t untouched = 7;
        assert_int_equal(shmwin_id_pool_take(&pool, &untouched), -ENOSPC);
        assert_int_equal(untouched, 7);
        shmwin_id_pool_destroy(&pool);
    }
}

static void bad_ids_are_refused(void **state)
{
    (void)state;
    struct shmwin_id_pool pool;
    assert_int_equal(shmwin_id_pool_init(&pool, 10), 0);
    assert_int_equal(shmwin_id_pool_give(&pool, 0), -EINVAL);
    assert_int_equal(shmwin_id_pool_give(&pool, take(&pool)), 0);
    assert_int_equal(shmwin_id_pool_give(&pool, 0), -EINVAL);
    assert_int_equal(shmwin_id_pool_give(&pool, 10), -EINVAL);
    assert_int_equal(shmwin_id_pool_give(&pool, SIZE_MAX), -EINVAL);
    shmwin_id_pool_destroy(&pool);
}

static void the_lowest_free_id_comes_first(void **state)
{
    (void)state;
    enum { SIZE = 300 };
    bool taken[SIZE + 1] = {0};
    struct rng rng = {1};
    struct shmwin_id_pool pool;
    assert_int_equal(shmwin_id_pool_init(&pool, SIZE), 0);
    for (int step = 0; step < 20000; step++) {
        size_t id = rng_below(&rng, SIZE);
        if (rng_below(&rng, 2)) {
            assert_int_equal(shmwin_id_pool_give(&pool, id), taken[id] ? 0 : -EINVAL);
            taken[id] = false;
            continue;
        }
        size_t lowest = 0;
        while (taken[lowest])
            lowest++;
        if (lowest == SIZE) {
            assert_int_equal(shmwin_id_pool_take(&pool, &id), -ENOSPC);
            continue;
        }
        assert_int_equal(take(&pool), lowest);
        taken[lowest] = true;
    }
    shmwin_id_pool_destroy(&pool);
}

struct contest {
    struct shmwin_id_pool pool;
    atomic_bool held[THREADS * EACH];
    atomic_int faults;
};

static void *take_and_give(void *argument)
{
    struct contest *contest = argument;
    for (int round = 0; round < ROUNDS; round++) {
        size_t ids[EACH] = {0};
        for (int i = 0; i < EACH; i++)
            contest->faults += shmwin_id_pool_take(&contest->pool, &ids[i]) != 0 ||
                               atomic_exchange(&contest->held[ids[i]], true);
        for (int i = 0; i < EACH; i++) {
            contest->held[ids[i]] = false;
            contest->faults += shmwin_id_pool_give(&contest->pool, ids[i]) != 0;
        }
    }
    return NULL;
}

static void threads_never_share_an_id(void **state)
{
    (void)state;
    static struct contest contest;
    assert_int_equal(shmwin_id_pool_init(&contest.pool, SHMWIN_COUNT_OF(contest.held)), 0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_and_give, &contest), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(contest.faults, 0);
    assert_int_equal(take(&contest.pool), 0);
    shmwin_id_pool_destroy(&contest.pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_size_is_used_up_in_order),
        cmocka_unit_test(bad_ids_are_refused),
        cmocka_unit_test(the_lowest_free_id_comes_first),
        cmocka_unit_test(threads_never_share_an_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
