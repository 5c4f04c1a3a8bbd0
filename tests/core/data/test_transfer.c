// Copies and transfers write exactly the bytes that they should.
#include "shmem/data/copy.h"
#include "shmem/data/kernels.h"
#include "shmem/data/transfer.h"
#include "shmem/memory/machine.h"
#include "tests/core/data/shape.h"

#include <stdlib.h>

enum { MARGIN = 2 * SHMWIN_LINE, LONGEST = 1200, ROOM = LONGEST + 2 * MARGIN, PAIRS = 4000 };

static void copy(uintptr_t to, ptrdiff_t to_stride, uintptr_t from, ptrdiff_t from_stride,
                 size_t size, size_t count)
{
    for (; count; count--, to += (size_t)to_stride, from += (size_t)from_stride)
        shmwin_copy((void *)to, (const void *)from, size);
}

static void check_copier(shmwin_copier *copier, size_t shortest)
{
    struct rng rng = {1};
    char from[2][ROOM], before[2][ROOM], to[2][ROOM], expected[2][ROOM];
    rng_fill(&rng, from, sizeof from);
    rng_fill(&rng, before, sizeof before);
    for (size_t bytes = shortest; bytes <= LONGEST; bytes++) {
        for (size_t at = SHMWIN_LINE; at < MARGIN; at++) {
            size_t shift = rng_below(&rng, MARGIN);
            memcpy(to, before, sizeof to);
            memcpy(expected, before, sizeof to);
            memcpy(expected[0] + at, from[1] + shift, bytes);
            memcpy(expected[1] + at + 1, from[0] + shift, bytes);
            copier((uintptr_t)to[0] + at, ROOM + 1, (uintptr_t)from[1] + shift, -ROOM, bytes, 2);
            assert_int_equal(memcmp(to, expected, sizeof to), 0);
        }
    }
}

static void copies_of_every_size_and_alignment(void **state)
{
    (void)state;
    check_copier(copy, 0);
    for (const struct shmwin_kernels *const *set = shmwin_kernel_sets; *set; set++) {
        if ((*set)->usable()) {
            check_copier((*set)->copy, SHMWIN_LINE);
            check_copier((*set)->stream, SHMWIN_LINE);
        }
    }
}

static void copies_may_overlap(void **state)
{
    (void)state;
    struct rng rng = {2};
    char memory[ROOM], expected[ROOM];
    for (size_t bytes = 0; bytes <= LONGEST; bytes++) {
        for (int i = 0; i < 4; i++) {
            size_t to = rng_below(&rng, MARGIN), from = rng_below(&rng, MARGIN);
            rng_fill(&rng, memory, ROOM);
            memcpy(expected, memory, ROOM);
            memcpy(expected + to, memory + from, bytes);
            shmwin_copy(memory + to, memory + from, bytes);
            assert_int_equal(memcmp(memory, expected, ROOM), 0);
        }
    }
}

static void long_copies_in_every_way(void **state)
{
    (void)state;
    enum { SHORTEST = 512, SPREAD = 32 << 10, ALL = SHORTEST + SPREAD + MARGIN };
    void (*const ways[])(void *, const void *, size_t) = {shmwin_copy_long, shmwin_copy_streaming};
    static char from[ALL], to[ALL], expected[ALL];
    struct rng rng = {5};
    rng_fill(&rng, from, ALL);
    for (size_t i = 0; i < 200 * SHMWIN_COUNT_OF(ways); i++) {
        size_t bytes = SHORTEST + rng_below(&rng, SPREAD), at = rng_below(&rng, MARGIN);
        const char *source = from + rng_below(&rng, MARGIN);
        memcpy(expected + at, source, bytes);
        ways[i % SHMWIN_COUNT_OF(ways)](to + at, source, bytes);
        assert_int_equal(memcmp(to, expected, ALL), 0);
    }
}

static void a_copy_larger_than_the_caches(void **state)
{
    (void)state;
    size_t words = shmwin_machine()->last_cache_bytes / sizeof(uint64_t);
    size_t bytes = words * sizeof(uint64_t) - 5;
    uint64_t *from = malloc(words * sizeof *from);
    char *to = calloc(bytes + 6, 1);
    assert_true(from && to);
    struct rng rng = {3};
    for (size_t i = 0; i < words; i++)
        from[i] = rng_next(&rng) | 0x0101010101010101;
    shmwin_copy(to + 3, from, bytes);
    assert_int_equal(memcmp(to + 3, from, bytes), 0);
    assert_memory_equal(to, "\0\0", 3);
    assert_memory_equal(to + 3 + bytes, "\0\0", 3);
    free(from);
    free(to);
}

static void blocks_of_every_size(void **state)
{
    (void)state;
    enum { COUNT = 7, PITCH = 160 };
    static const int32_t list[COUNT] = {0,         3 * PITCH, PITCH,    6 * PITCH,
                                        2 * PITCH, 5 * PITCH, 4 * PITCH};
    struct rng rng = {4};
    char from[COUNT * PITCH], to[COUNT * PITCH], expected[COUNT * PITCH];
    for (size_t size = 1; size <= PITCH; size++) {
        for (unsigned lists = 0; lists < 4; lists++) {
            struct shmwin_blocks target = {(uintptr_t)to, PITCH, lists & 1 ? list : NULL};
            struct shmwin_blocks source = {(uintptr_t)from, PITCH, lists & 2 ? list : NULL};
            rng_fill(&rng, from, sizeof from);
            rng_fill(&rng, to, sizeof to);
            memcpy(expected, to, sizeof to);
            for (int i = 0; i < COUNT; i++)
                memcpy(expected + (lists & 1 ? list[i] : i * PITCH),
                       from + (lists & 2 ? list[i] : i * PITCH), size);
            shmwin_transfer_blocks(&target, &source, size, COUNT);
            assert_memory_equal(to, expected, sizeof to);
        }
    }
}

static void blocks_at_crowded_strides(void **state)
{
    (void)state;
    enum { COUNT = 20, PITCH = 4096 };
    static char spread[COUNT][PITCH], expected[COUNT][PITCH];
    char packed[COUNT * SHMWIN_LINE], back[COUNT * SHMWIN_LINE];
    struct rng rng = {8};
    for (size_t size = 1; size <= SHMWIN_LINE; size++) {
        rng_fill(&rng, packed, sizeof packed);
        for (size_t i = 0; i < COUNT; i++)
            memcpy(expected[i], packed + i * size, size);
        struct shmwin_blocks far = {(uintptr_t)spread, PITCH, NULL};
        struct shmwin_blocks source = {(uintptr_t)packed, (ptrdiff_t)size, NULL};
        struct shmwin_blocks target = {(uintptr_t)back, (ptrdiff_t)size, NULL};
        shmwin_transfer_blocks(&far, &source, size, COUNT);
        shmwin_transfer_blocks(&target, &far, size, COUNT);
        assert_int_equal(memcmp(spread, expected, sizeof spread), 0);
        assert_memory_equal(back, packed, size * COUNT);
    }
}

static void blocks_in_the_same_cache_sets_on_both_sides(void **state)
{
    (void)state;
    enum { COUNT = 301, PITCH = 512 };
    static alignas(PITCH) char from[COUNT][PITCH], to[COUNT][2 * PITCH], expected[COUNT][2 * PITCH];
    struct rng rng = {9};
    for (size_t size = 1; size <= SHMWIN_LINE; size++) {
        rng_fill(&rng, from, sizeof from);
        for (size_t i = 0; i < COUNT; i++)
            memcpy(expected[COUNT - 1 - i] + 3, from[i], size);
        shmwin_transfer_blocks(
            &(struct shmwin_blocks){(uintptr_t)(to[COUNT - 1] + 3), -2L * PITCH, NULL},
            &(struct shmwin_blocks){(uintptr_t)from, PITCH, NULL}, size, COUNT);
        assert_int_equal(memcmp(to, expected, sizeof to), 0);
    }
}

static void transfers_between_random_layouts(void **state)
{
    (void)state;
    struct rng rng = {5};
    for (int pair = 0; pair < PAIRS; pair++) {
        size_t unit = 1 + rng_below(&rng, 16), bytes = 1 + rng_below(&rng, 3000);
        struct shape *to = shape_new(&rng, unit, bytes, 100);
        struct shape *from = shape_new(&rng, pair % 4 ? unit : 1, bytes, 100);
        for (size_t i = 0; i < bytes; i++)
            to->expected[shape_index(to, i)] = from->memory[shape_index(from, i)];

        struct shmwin_cursor to_cursor, from_cursor;
        shape_cursor(to, &to_cursor);
        shape_cursor(from, &from_cursor);
        for (size_t part; bytes; bytes -= part) {
            part = rng_below(&rng, 2) ? bytes : rng_below(&rng, bytes + 1);
            shmwin_transfer(&to_cursor, &from_cursor, part);
        }
        shape_check_and_free(to);
        shape_check_and_free(from);
    }
}

static void transfers_to_the_same_layout(void **state)
{
    (void)state;
    struct rng rng = {6};
    for (int pair = 0; pair < PAIRS; pair++) {
        size_t unit = 1 + rng_below(&rng, 16);
        struct rng same = rng;
        struct shape *to = shape_new(&same, unit, 500, 100);
        struct shape *from = shape_new(&rng, unit, 500, 100);
        memset(to->memory, 0, to->room);
        memset(to->expected, 0, to->room);
        for (size_t i = 0; i < to->bytes; i++)
            to->expected[shape_index(to, i)] = from->memory[shape_index(from, i)];

        struct shmwin_buffer source = {(uintptr_t)from->memory + shape_index(from, 0) -
                                           (uintptr_t)from->offsets[0],
                                       from->bytes, &from->plan, from->items};
        struct shmwin_buffer target =
            shmwin_buffer_shifted(source, (uintptr_t)to->memory - (uintptr_t)from->memory);
        shmwin_transfer_buffers(&target, &source, from->bytes);
        shape_check_and_free(to);
        shape_check_and_free(from);
    }
}

static void transfers_to_and_from_a_run(void **state)
{
    (void)state;
    struct rng rng = {7};
    for (int pair = 0; pair < PAIRS; pair++) {
        unsigned char run[LONGEST + 1] = {0};
        size_t bytes = 1 + rng_below(&rng, LONGEST);
        struct shape *to = shape_new(&rng, 1 + rng_below(&rng, 8), bytes, 100);
        struct shape *from = shape_new(&rng, 1 + rng_below(&rng, 8), bytes, 100);
        for (size_t i = 0; i < bytes; i++)
            to->expected[shape_index(to, i)] = from->memory[shape_index(from, i)];

        struct shmwin_cursor to_cursor, from_cursor, writer, reader;
        shape_cursor(to, &to_cursor);
        shape_cursor(from, &from_cursor);
        shmwin_cursor_run(&writer, (uintptr_t)run, bytes);
        shmwin_cursor_run(&reader, (uintptr_t)run, bytes);
        for (size_t done = 0, part; done < bytes; done += part) {
            part = rng_below(&rng, 2) ? bytes - done : rng_below(&rng, bytes - done + 1);
            shmwin_transfer(&writer, &from_cursor, part);
            assert_int_equal(run[done + part], 0);
            shmwin_transfer(&to_cursor, &reader, part);
        }
        shape_check_and_free(to);
        shape_check_and_free(from);
    }
}

static void blocks_at_crowded_strides_as_on_other_cpus(void **state)
{
    shmwin_paces_crowded_copies = !shmwin_paces_crowded_copies;
    blocks_at_crowded_strides(state);
    shmwin_paces_crowded_copies = !shmwin_paces_crowded_copies;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_of_every_size_and_alignment),
        cmocka_unit_test(copies_may_overlap),
        cmocka_unit_test(long_copies_in_every_way),
        cmocka_unit_test(a_copy_larger_than_the_caches),
        cmocka_unit_test(blocks_of_every_size),
        cmocka_unit_test(blocks_at_crowded_strides),
        cmocka_unit_test(blocks_at_crowded_strides_as_on_other_cpus),
        cmocka_unit_test(blocks_in_the_same_cache_sets_on_both_sides),
        cmocka_unit_test(transfers_between_random_layouts),
        cmocka_unit_test(transfers_to_the_same_layout),
        cmocka_unit_test(transfers_to_and_from_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
