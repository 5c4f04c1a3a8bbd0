#include "shmem/share/pool.h"

#include <pthread.h>

#include "tests/core/share/common.h"

static char *allocate(size_t bytes)
{
    char *memory = shmwin_pool_alloc(bytes, 1);
    assert_non_null(memory);
    return memory;
}

static void assert_trims_to_nothing(void)
{
    shmwin_pool_trim();
    assert_int_equal(census_mappings(), 0);
    assert_int_equal(census_descriptors(), 0);
}

static void *use_at_random(void *seed)
{
    struct {
        char *memory;
        size_t bytes;
    } live[200] = {0};
    struct rng rng = {(uintptr_t)seed};
    for (size_t step = 0; step < 5000 + SHMWIN_COUNT_OF(live); step++) {
        size_t i = step < 5000 ? rng_below(&rng, SHMWIN_COUNT_OF(live)) : step - 5000;
        if (live[i].memory) {
            assert_true(is_filled(live[i].memory, (int)i + 1, live[i].bytes));
            shmwin_pool_free(live[i].memory);
            live[i].memory = NULL;
        } else if (step < 5000) {
            size_t alignment = (size_t)1 << rng_below(&rng, 17);
            live[i].bytes = rng_below(&rng, (size_t)2 << rng_below(&rng, 19));
            live[i].memory = shmwin_pool_alloc(live[i].bytes, alignment);
            assert_non_null(live[i].memory);
            assert_int_equal((uintptr_t)live[i].memory % shmwin_max(alignment, SHMWIN_LINE), 0);
            memset(live[i].memory, (int)i + 1, live[i].bytes);
        }
        if (step % 500 == 0)
            shmwin_pool_trim();
    }
    return NULL;
}

static void blocks_are_aligned_and_keep_their_contents(void)
{
    use_at_random((void *)1);
    assert_trims_to_nothing();
}

// Stock Open MPI survives free() and then MPI_Free_mem if malloc has reused the address between
// them.
static void a_second_free_does_nothing(void)
{
    for (size_t bytes = 1; bytes < 8 << 20; bytes *= 12) {
        char *before = allocate(bytes), *twice = allocate(bytes), *after = allocate(bytes);
        memset(after, 5, bytes);
        shmwin_pool_free(before);
        shmwin_pool_free(before);
        shmwin_pool_free(twice);
        shmwin_pool_free(twice);
        assert_true(is_filled(after, 5, bytes));
        shmwin_pool_free(after);
    }
    assert_trims_to_nothing();
}

static void threads_share_the_pool(void)
{
    pthread_t threads[3];
    for (uintptr_t i = 0; i < SHMWIN_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_at_random, (void *)(i + 2)), 0);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_trims_to_nothing();
}

static void sizes_around_an_arena_fit(void)
{
    for (size_t bytes = 32 * MIB - 160; bytes <= 32 * MIB + 16; bytes += 8) {
        char *memory = allocate(bytes);
        memory[0] = memory[bytes - 1] = 'x';
        assert_int_equal(shmwin_pool_range(memory, bytes).end, (uintptr_t)memory + bytes);
        shmwin_pool_free(memory);
        assert_trims_to_nothing();
    }
}

static void small_blocks_are_dense_and_go_back(void)
{
    enum { COUNT = 200000, BYTES = 40 };
    static char *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = memset(allocate(BYTES), 1, BYTES);
    assert_int_equal(census_descriptors(), 1);
    assert_int_equal(census_mappings(), 1);
    assert_in_range(census_file_bytes(), COUNT * BYTES, (size_t)COUNT * SHMWIN_LINE + MIB);
    for (size_t first = 0; first < 2; first++)
        for (size_t i = first; i < COUNT; i += 2)
            shmwin_pool_free(blocks[i]);
    assert_in_range(census_file_bytes(), 0, 2 * MIB);
}

static void pages_between_live_blocks_go_back(void)
{
    char *before = memset(allocate(100), 'b', 100);
    char *large = memset(allocate(8 * MIB), 1, 8 * MIB);
    char *after = memset(allocate(100), 'a', 100);
    shmwin_pool_free(large);
    assert_in_range(census_file_bytes(), 0, MIB / 2);
    assert_true(is_filled(before, 'b', 100) && is_filled(after, 'a', 100));
}

static void memory_that_is_used_again_stays_until_a_trim(void)
{
    allocate(1);
    for (int round = 0; round < 3; round++)
        shmwin_pool_free(memset(allocate(4 * MIB), 1, 4 * MIB));
    assert_in_range(census_file_bytes(), 4 * MIB, 5 * MIB);
    shmwin_pool_trim();
    assert_in_range(census_file_bytes(), 0, MIB / 2);
}

static void fresh_memory_is_zero(void)
{
    for (size_t bytes = 1; bytes < 64 * MIB; bytes *= 5)
        assert_true(is_filled(allocate(bytes), 0, bytes));
}

// Each block takes the addresses of used ones, and a neighbour keeps their arena.
static void large_blocks_are_zero_as_from_malloc(void)
{
    char *small[100];
    allocate(1);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(small); i++)
        small[i] = memset(allocate(5000), 1, 5000);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(small); i++)
        shmwin_pool_free(small[i]);
    const size_t sizes[] = {MIB / 8, MIB / 8, MIB / 2 + 3, 40 * MIB, 40 * MIB, 33 * MIB};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(sizes); i++) {
        char *memory = allocate(sizes[i]);
        assert_true(is_filled(memory, 0, sizes[i]));
        shmwin_pool_free(memset(memory, 1, sizes[i]));
    }
}

static void untouched_memory_costs_nothing(void)
{
    char *memory = allocate(1024 * MIB);
    memory[500 * MIB] = 1;
    assert_in_range(census_file_bytes(), 1, MIB);
    shmwin_pool_free(memory);
    assert_int_equal(census_file_bytes(), 0);
    assert_int_equal(census_mappings(), 0);
}

static void impossible_requests_fail(void)
{
    assert_null(shmwin_pool_alloc(SIZE_MAX, 1));
    assert_null(shmwin_pool_alloc(SIZE_MAX - 20, 1));
    assert_null(shmwin_pool_alloc(1, (size_t)1 << 63));
    shmwin_pool_free(allocate(1));
    assert_trims_to_nothing();
}

static void a_lack_of_descriptors_passes(void)
{
    rlim_t usual = set_limit(RLIMIT_NOFILE, 0);
    assert_null(shmwin_pool_alloc(1, 1));
    set_limit(RLIMIT_NOFILE, usual);
    shmwin_pool_free(allocate(1));
}

static void a_file_size_limit_raises_no_signal(void)
{
    set_limit(RLIMIT_FSIZE, 1024 * MIB);
    assert_null(shmwin_pool_alloc(1, 1));
    assert_trims_to_nothing();
}

static void only_pool_memory_has_a_file_range(void)
{
    char *memory = allocate(1000);
    struct shmwin_file_range file_range = shmwin_pool_range(memory + 10, 20);
    assert_int_equal(file_range.start, (uintptr_t)memory + 10);
    assert_int_equal(file_range.end, (uintptr_t)memory + 30);
    file_range = shmwin_pool_range(memory, 1024 * MIB);
    assert_true(shmwin_range_is_private(&file_range));
    file_range = shmwin_pool_range(&file_range, sizeof file_range);
    assert_true(shmwin_range_is_private(&file_range));
}

static uintptr_t visited_sum;

static void add_visited(void *memory, size_t bytes)
{
    assert_true(bytes >= 100);
    visited_sum += (uintptr_t)memory;
}

static void a_visit_meets_each_live_block(void)
{
    char *blocks[] = {allocate(100), allocate(200), allocate(300), allocate(40 * MIB)};
    shmwin_pool_free(blocks[1]);
    shmwin_pool_visit(add_visited);
    assert_int_equal(visited_sum,
                     (uintptr_t)blocks[0] + (uintptr_t)blocks[2] + (uintptr_t)blocks[3]);
}

static void use_pool_in_child(char *memory)
{
    struct shmwin_file_range file_range = shmwin_pool_range(memory, 1);
    assert_true(shmwin_range_is_private(&file_range));
    assert_null(shmwin_pool_alloc(1, 1));
    shmwin_pool_free(memory);
    shmwin_pool_trim();
}

static void a_forked_child_has_its_own_copy(void)
{
    char *sparse = allocate(1024 * MIB);
    char *memory = allocate(3 * MIB);
    assert_fork_separates(memory, 3 * MIB, use_pool_in_child);
    assert_in_range(census_file_bytes(), 3 * MIB, 4 * MIB);
    assert_true(census_is_shared(memory));
    shmwin_pool_free(memory);
    shmwin_pool_free(sparse);
    assert_trims_to_nothing();
}

// Without a descriptor the memory budget cannot be read, so no snapshot is taken.
static void a_child_without_a_snapshot_still_writes_privately(void)
{
    char *memory = memset(allocate(MIB), 'a', MIB);
    rlim_t usual = set_limit(RLIMIT_NOFILE, 0);
    pid_t child = fork();
    set_limit(RLIMIT_NOFILE, usual);
    if (child == 0) {
        assert_true(census_is_shared(memory) && is_filled(memory, 'a', MIB));
        memset(memory, 'c', MIB);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(is_filled(memory, 'a', MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_PROCESS(blocks_are_aligned_and_keep_their_contents),
        IN_NEW_PROCESS(threads_share_the_pool),
        IN_NEW_PROCESS(a_second_free_does_nothing),
        IN_NEW_PROCESS(sizes_around_an_arena_fit),
        IN_NEW_PROCESS(small_blocks_are_dense_and_go_back),
        IN_NEW_PROCESS(pages_between_live_blocks_go_back),
        IN_NEW_PROCESS(memory_that_is_used_again_stays_until_a_trim),
        IN_NEW_PROCESS(fresh_memory_is_zero),
        IN_NEW_PROCESS(large_blocks_are_zero_as_from_malloc),
        IN_NEW_PROCESS(untouched_memory_costs_nothing),
        IN_NEW_PROCESS(impossible_requests_fail),
        IN_NEW_PROCESS(a_lack_of_descriptors_passes),
        IN_NEW_PROCESS(a_file_size_limit_raises_no_signal),
        IN_NEW_PROCESS(only_pool_memory_has_a_file_range),
        IN_NEW_PROCESS(a_visit_meets_each_live_block),
        IN_NEW_PROCESS(a_forked_child_has_its_own_copy),
        IN_NEW_PROCESS(a_child_without_a_snapshot_still_writes_privately),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
