#include "shmem/share/regions.h"

#include <errno.h>

#include "tests/core/support/support.h"

enum { MOST = 100000 };

static struct shmwin_regions regions;
static size_t released;

// Every field follows from the base and size, so a torn copy shows.
static struct shmwin_region region_at(uintptr_t base, size_t bytes)
{
    struct shmwin_file_range file_range = {
        {base * 31 + bytes, (int32_t)base, 3}, ~base, base, base + bytes};
    return (struct shmwin_region){base, bytes, file_range};
}

static void assert_whole(const struct shmwin_region *region, uintptr_t base, size_t bytes)
{
    struct shmwin_region expected = region_at(base, bytes);
    assert_memory_equal(region, &expected, sizeof expected);
}

static int attach(uintptr_t base, size_t bytes)
{
    struct shmwin_region region = region_at(base, bytes);
    return shmwin_regions_attach(&regions, &region);
}

static void assert_detaches(uintptr_t base, size_t bytes)
{
    struct shmwin_region region;
    assert_int_equal(shmwin_regions_detach(&regions, base, &region), 0);
    assert_whole(&region, base, bytes);
}

static void assert_found(uintptr_t address, uintptr_t base, size_t bytes)
{
    struct shmwin_region region;
    assert_true(shmwin_regions_find(regions.table, address, &region));
    assert_whole(&region, base, bytes);
}

static bool is_attached(uintptr_t address)
{
    struct shmwin_region region;
    return shmwin_regions_find(regions.table, address, &region);
}

static void count_release(const struct shmwin_file_range *file_range)
{
    released += 1 + file_range->end - file_range->start;
}

static int open_table(void **state)
{
    (void)state;
    released = 0;
    return shmwin_regions_create(&regions, shared_alloc(shmwin_regions_bytes(MOST)), MOST);
}

static int close_table(void **state)
{
    (void)state;
    shmwin_regions_destroy(&regions, count_release);
    shared_free(regions.table, shmwin_regions_bytes(MOST));
    return 0;
}

static void regions_may_touch_but_not_overlap(void **state)
{
    (void)state;
    assert_int_equal(attach(100, 10), 0);
    assert_int_equal(attach(100, 10), -EEXIST);
    assert_int_equal(attach(109, 5), -EEXIST);
    assert_int_equal(attach(95, 6), -EEXIST);
    assert_int_equal(attach(102, 1), -EEXIST);
    assert_int_equal(attach(1, 1000), -EEXIST);
    assert_int_equal(attach(110, 5), 0);
    assert_int_equal(attach(95, 5), 0);
    assert_int_equal(attach(UINTPTR_MAX - 8, 8), 0);
    assert_false(is_attached(94));
    assert_found(99, 95, 5);
    assert_found(100, 100, 10);
    assert_found(114, 110, 5);
    assert_false(is_attached(115));
    assert_found(UINTPTR_MAX - 1, UINTPTR_MAX - 8, 8);
    assert_false(is_attached(UINTPTR_MAX));
}

static void empty_regions_lie_anywhere_and_hide_nothing(void **state)
{
    (void)state;
    assert_int_equal(attach(100, 0), 0);
    assert_false(is_attached(100));
    assert_int_equal(attach(100, 10), 0);
    assert_int_equal(attach(105, 0), 0);
    for (int i = 0; i < 20; i++)
        assert_int_equal(attach(100, 0), 0);
    assert_found(107, 100, 10);
    for (int i = 0; i < 21; i++)
        assert_detaches(100, 0);
    assert_found(100, 100, 10);
    assert_detaches(100, 10);
    assert_detaches(105, 0);
}

static void only_a_detach_changes_the_version(void **state)
{
    (void)state;
    struct shmwin_region region;
    uint64_t version = shmwin_regions_version(regions.table);
    assert_int_equal(attach(100, 10), 0);
    assert_int_equal(shmwin_regions_detach(&regions, 101, &region), -ENOENT);
    assert_int_equal(shmwin_regions_version(regions.table), version);
    assert_detaches(100, 10);
    assert_int_not_equal(shmwin_regions_version(regions.table), version);
    assert_int_equal(shmwin_regions_detach(&regions, 100, &region), -ENOENT);
}

// Ascending bases would make a list of a tree that lost its balance, and readers give up on those.
static void a_full_table_finds_all_and_refuses_more(void **state)
{
    (void)state;
    for (size_t i = 1; i <= MOST; i++)
        assert_int_equal(attach(16 * i, 8), 0);
    assert_int_equal(attach(1, 1), -ENOSPC);
    for (size_t i = 1; i <= MOST; i++) {
        assert_found(16 * i + 7, 16 * i, 8);
        assert_false(is_attached(16 * i + 8));
    }
    assert_detaches(16, 8);
    assert_int_equal(attach(1, 1), 0);
}

static void destroying_releases_what_is_left(void **state)
{
    assert_int_equal(open_table(state), 0);
    for (size_t i = 0; i < 100; i++)
        assert_int_equal(attach(1000 * (i + 1), i), 0);
    assert_detaches(100000, 99);
    close_table(state);
    assert_int_equal(released, 99 * 100 / 2);
}

static void random_changes_match_a_map_of_bytes(void **state)
{
    (void)state;
    enum { SPACE = 4000, LONGEST = 12 };
    static struct shmwin_region owner[SPACE + LONGEST];
    struct rng rng = {5};
    for (int step = 0; step < 100000; step++) {
        uintptr_t at = rng_below(&rng, SPACE);
        struct shmwin_region old = owner[at];
        if (old.bytes)
            assert_found(at, old.base, old.bytes);
        else
            assert_false(is_attached(at));

        if (old.bytes && rng_below(&rng, 3) == 0) {
            assert_detaches(old.base, old.bytes);
            for (size_t i = 0; i < old.bytes; i++)
                owner[old.base + i].bytes = 0;
            continue;
        }
        size_t bytes = 1 + rng_below(&rng, LONGEST);
        bool vacant = true;
        for (size_t i = 0; i < bytes; i++)
            vacant &= owner[at + i].bytes == 0;
        assert_int_equal(attach(at, bytes), vacant ? 0 : -EEXIST);
        for (size_t i = 0; vacant && i < bytes; i++)
            owner[at + i] = region_at(at, bytes);
    }
}

// Each cell has a region that stays, a spot where regions come and go, and a gap.
enum { CELLS = 16, CELL = 100, SPOT = 30, GAP = 90, CHANGES = 200000, WRITERS = 2 };

static void *churn(void *first_cell)
{
    size_t sizes[CELLS] = {0};
    struct rng rng = {(uintptr_t)first_cell};
    for (int step = 0; step < CHANGES; step++) {
        size_t cell = (uintptr_t)first_cell + WRITERS * rng_below(&rng, CELLS / WRITERS);
        if (sizes[cell])
            assert_detaches(cell * CELL + SPOT, sizes[cell]);
        sizes[cell] = sizes[cell] ? 0 : 1 + rng_below(&rng, GAP - SPOT);
        if (sizes[cell])
            assert_int_equal(attach(cell * CELL + SPOT, sizes[cell]), 0);
    }
    return NULL;
}

static void write_with_threads(atomic_bool *done)
{
    pthread_t threads[WRITERS];
    for (uintptr_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)i), 0);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    *done = true;
}

static void write_or_read(int rank, int size, void *done)
{
    (void)size;
    team_barrier();
    if (rank == 0)
        write_with_threads(done);
    for (size_t step = 0; !*(atomic_bool *)done; step++) {
        uintptr_t start = step % CELLS * CELL;
        struct shmwin_region region;
        assert_found(start + 5, start, 10);
        if (shmwin_regions_find(regions.table, start + SPOT, &region))
            assert_whole(&region, start + SPOT, region.bytes);
        assert_false(is_attached(start + GAP));
    }
}

static void readers_are_right_while_the_owner_changes_the_tree(void **state)
{
    (void)state;
    for (size_t cell = 0; cell < CELLS; cell++)
        assert_int_equal(attach(cell * CELL, 10), 0);
    atomic_bool *done = shared_alloc(sizeof *done);
    team_run(3, write_or_read, done);
    shared_free(done, sizeof *done);
}

#define ON_TABLE(test) cmocka_unit_test_setup_teardown(test, open_table, close_table)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_TABLE(regions_may_touch_but_not_overlap),
        ON_TABLE(empty_regions_lie_anywhere_and_hide_nothing),
        ON_TABLE(only_a_detach_changes_the_version),
        ON_TABLE(a_full_table_finds_all_and_refuses_more),
        cmocka_unit_test(destroying_releases_what_is_left),
        ON_TABLE(random_changes_match_a_map_of_bytes),
        ON_TABLE(readers_are_right_while_the_owner_changes_the_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
