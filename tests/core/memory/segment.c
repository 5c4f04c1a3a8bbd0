// Mappings and their registry.
#include "tests/core/memory/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "shmem/memory/failure.h"
#include "shmem/memory/segment.h"

static int fd;

static int create_file(void **state)
{
    (void)state;
    struct shmwin_handle handle;
    fd = shmwin_file_create(MIB, &handle);
    return fd < 0;
}

static struct shmwin_segment *map(uint64_t id, size_t bytes, size_t alignment)
{
    struct shmwin_segment *segment = NULL;
    assert_int_equal(shmwin_segment_map(fd, id, bytes, alignment, &segment), 0);
    return segment;
}

static void expect_found(struct shmwin_segment *found, const struct shmwin_segment *expected)
{
    assert_ptr_equal(found, expected);
    shmwin_segment_release(found);
}

static void every_alignment_maps_the_same_bytes(void **state)
{
    (void)state;
    for (size_t alignment = 1; alignment <= 64 * MIB; alignment *= 2) {
        struct shmwin_segment *plain = map(1, 5000, 0);
        struct shmwin_segment *aligned = map(1, 5000, alignment);
        assert_int_equal((uintptr_t)aligned->base % alignment, 0);
        aligned->base[4999] = (char)__builtin_ctzl(alignment);
        assert_int_equal(plain->base[4999], __builtin_ctzl(alignment));
        shmwin_segment_release(plain);
        expect_found(shmwin_segment_by_id(1), aligned);
        shmwin_segment_release(aligned);
    }
    assert_int_equal(count_segment_mappings(), 0);
}

static size_t address_space_bytes(void)
{
    size_t bytes = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        char *dash = NULL;
        size_t begin = strtoull(line, &dash, 16);
        bytes += strtoull(dash + 1, NULL, 16) - begin;
    }
    fclose(maps);
    return bytes;
}

static void aligning_leaves_no_address_space_behind(void **state)
{
    (void)state;
    size_t before = address_space_bytes();
    for (int i = 0; i < 32; i++) {
        struct shmwin_segment *segment = NULL;
        assert_int_equal(shmwin_segment_map(-1, 1, 1, 64 * MIB, &segment), -EBADF);
        shmwin_segment_release(map(1, 1, 64 * MIB));
    }
    assert_true(address_space_bytes() < before + 16 * MIB);
}

static void a_range_is_found_only_wholly_inside(void **state)
{
    (void)state;
    struct shmwin_segment *segment = map(1, 100, 0);
    expect_found(shmwin_segment_containing(segment->base, 100), segment);
    expect_found(shmwin_segment_containing(segment->base + 99, 1), segment);
    assert_null(shmwin_segment_containing(segment->base, 101));
    assert_null(shmwin_segment_containing(segment->base + 100, 1));
    assert_null(shmwin_segment_containing(segment->base - 1, 2));
    assert_null(shmwin_segment_containing(segment->base + 1, SIZE_MAX));
    assert_null(shmwin_segment_containing(NULL, 0));
    assert_null(shmwin_segment_by_id(2));
    shmwin_segment_release(segment);
    assert_int_equal(count_segment_mappings(), 0);
}

static void the_last_holder_unmaps(void **state)
{
    (void)state;
    struct shmwin_segment *segment = map(1, 100, 0);
    char *base = segment->base;
    struct shmwin_segment *by_id = shmwin_segment_by_id(1);
    struct shmwin_segment *by_address = shmwin_segment_containing(base, 1);
    shmwin_segment_release(segment);
    shmwin_segment_release(by_id);
    assert_int_equal(count_segment_mappings(), 1);
    shmwin_segment_release(by_address);
    assert_int_equal(count_segment_mappings(), 0);
    assert_null(shmwin_segment_by_id(1));
    assert_null(shmwin_segment_containing(base, 1));
}

// Maps and releases at random under ids of its own, and checks each look-up against an array.
static void *churn(void *argument)
{
    enum { SLOTS = 200 };
    struct shmwin_segment *live[SLOTS] = {0};
    struct rng rng = {(uintptr_t)argument};
    for (int step = 0; step < 3000; step++) {
        size_t slot = rng_below(&rng, SLOTS);
        uint64_t id = (uintptr_t)argument * SLOTS + slot;
        struct shmwin_segment *segment = live[slot];
        expect_found(shmwin_segment_by_id(id), segment);
        if (segment) {
            char *inside = segment->base + rng_below(&rng, segment->bytes);
            expect_found(shmwin_segment_containing(inside, 1), segment);
        }
        shmwin_segment_release(segment);
        live[slot] = segment ? NULL : map(id, 1 + rng_below(&rng, 20000), 0);
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        shmwin_segment_release(live[slot]);
    return NULL;
}

static void threads_share_the_registry(void **state)
{
    (void)state;
    pthread_t threads[4];
    for (uintptr_t i = 0; i < SHMWIN_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)(i + 1)), 0);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(count_segment_mappings(), 0);
}

static void fifty_thousand_segments_need_no_descriptors(void **state)
{
    (void)state;
    enum { MANY = 50000 };
    static struct shmwin_segment *segments[MANY];
    size_t descriptors = count_descriptors();
    for (size_t i = 0; i < MANY; i++)
        segments[i] = map(i + 1, 8, 0);
    assert_int_equal(count_descriptors(), descriptors);
    for (size_t i = 0; i < MANY; i++) {
        expect_found(shmwin_segment_by_id(i + 1), segments[i]);
        expect_found(shmwin_segment_containing(segments[i]->base, 8), segments[i]);
        shmwin_segment_release(segments[i]);
    }
}

static void an_impossible_mapping_is_explained(void **state)
{
    (void)state;
    const size_t vast = (size_t)1 << 62;
    struct shmwin_segment *segment = NULL;
    assert_int_equal(shmwin_segment_map(fd, 1, SIZE_MAX, 2 * MIB, &segment), -EOVERFLOW);
    assert_int_equal(shmwin_segment_map(fd, 1, 1, vast, &segment), -ENOMEM);
    assert_int_equal(shmwin_segment_map(fd, 1, vast, 0, &segment), -ENOMEM);
    assert_null(segment);
    assert_non_null(strstr(shmwin_explain_failure(-ENOMEM), "address"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_alignment_maps_the_same_bytes),
        cmocka_unit_test(aligning_leaves_no_address_space_behind),
        cmocka_unit_test(a_range_is_found_only_wholly_inside),
        cmocka_unit_test(the_last_holder_unmaps),
        cmocka_unit_test(threads_share_the_registry),
        cmocka_unit_test(fifty_thousand_segments_need_no_descriptors),
        cmocka_unit_test(an_impossible_mapping_is_explained),
    };
    return cmocka_run_group_tests(tests, create_file, NULL);
}
