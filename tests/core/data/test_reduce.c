// Every reducer of every kernel set that this CPU can run, against the scalar reference.
#include "shmem/atomic/single.h"
#include "shmem/data/kernels.h"
#include "tests/core/data/reference.h"

#include <math.h>
#include <string.h>

enum { LONGEST = 1400, MOST_BLOCKS = 3, PITCH = LONGEST + 3 * SHMWIN_LINE, ROUNDS = 60 };

struct side {
    alignas(SHMWIN_LINE) char memory[MOST_BLOCKS * PITCH];
    ptrdiff_t first, stride;
};

static void lay_out(struct rng *rng, struct side *side, size_t element)
{
    size_t shift = rng_below(rng, SHMWIN_LINE);
    side->first = (ptrdiff_t)(SHMWIN_LINE + (rng_below(rng, 2) ? shift : shift - shift % element));
    side->stride = PITCH - (ptrdiff_t)rng_below(rng, 32);
    if (rng_below(rng, 2)) {
        side->first += (MOST_BLOCKS - 1) * side->stride;
        side->stride = -side->stride;
    }
    memset(side->memory, 0x5a, sizeof side->memory);
}

static char *element_at(struct side *side, size_t block, size_t at)
{
    return side->memory + side->first + (ptrdiff_t)block * side->stride + at;
}

static void check_blocks(struct rng *rng, shmwin_reducer *reduce, enum shmwin_op op,
                         enum shmwin_type type, size_t size, size_t count)
{
    size_t element = shmwin_type_size(type);
    struct side target, origin, expected;
    lay_out(rng, &target, element);
    lay_out(rng, &origin, element);
    expected = target;
    for (size_t block = 0; block < count; block++) {
        for (size_t at = 0; at < size; at += element) {
            reference_random(rng, type, element_at(&target, block, at));
            reference_random(rng, type, element_at(&origin, block, at));
            memcpy(element_at(&expected, block, at), element_at(&target, block, at), element);
            reference_combine(op, type, element_at(&expected, block, at),
                              element_at(&origin, block, at));
        }
    }
    reduce((uintptr_t)element_at(&target, 0, 0), target.stride,
           (uintptr_t)element_at(&origin, 0, 0), origin.stride, size, count);
    for (size_t block = 0; block < count; block++) {
        for (size_t at = 0; at < size; at += element) {
            char *actual = element_at(&target, block, at);
            if (!reference_equal(type, actual, element_at(&expected, block, at)))
                fail_msg("op %d, type %d: byte %zu of %zu in block %zu", op, type, at, size, block);
            memcpy(element_at(&expected, block, at), actual, element);
        }
    }
    assert_int_equal(memcmp(target.memory, expected.memory, sizeof target.memory), 0);
}

static void check_reducers(shmwin_reducers reducers)
{
    struct rng rng = {1};
    for (enum shmwin_type type = 0; type < SHMWIN_TYPES; type++) {
        size_t element = shmwin_type_size(type);
        for (enum shmwin_op op = 0; op < SHMWIN_OPS; op++) {
            for (size_t round = 0; reducers[type][op] && round < ROUNDS; round++) {
                size_t elements = 1 + (round % 2 ? round / 2 : rng_below(&rng, LONGEST / element));
                check_blocks(&rng, reducers[type][op], op, type, elements * element,
                             1 + rng_below(&rng, MOST_BLOCKS));
            }
        }
    }
}

static void scalar_reducers_match_the_reference(void **state)
{
    (void)state;
    check_reducers(shmwin_scalar_reducers);
}

static void vector_reducers_match_the_reference(void **state)
{
    (void)state;
    for (const struct shmwin_kernels *const *set = shmwin_kernel_sets; *set; set++) {
        print_message("%s: %s\n", (*set)->name, (*set)->usable() ? "checked" : "not on this CPU");
        if ((*set)->usable())
            check_reducers((*set)->reduce);
    }
}

static void the_best_usable_set_is_chosen(void **state)
{
    (void)state;
    for (const struct shmwin_kernels *const *set = shmwin_kernel_sets; *set != shmwin_kernels;
         set++)
        assert_false((*set)->usable());
    assert_true(shmwin_kernels->usable());
}

static void each_type_has_its_ops_and_no_others(void **state)
{
    (void)state;
    for (enum shmwin_type type = 0; type < SHMWIN_TYPES; type++) {
        for (enum shmwin_op op = 0; op < SHMWIN_OPS; op++) {
            bool has = op < SHMWIN_REPLACE && reference_has(op, type);
            assert_int_equal(shmwin_reducer_for(op, type) != NULL, has);
            if (has && (shmwin_type_is_integer(type) || type == SHMWIN_F32 || type == SHMWIN_F64))
                assert_ptr_equal(shmwin_reducer_for(op, type), shmwin_kernels->reduce[type][op]);
        }
    }
}

static void cpu_atomics_match_the_reference(void **state)
{
    (void)state;
    static alignas(SHMWIN_LINE) char shared[4096];
    struct rng rng = {2};
    struct shmwin_stripes stripes;
    assert_true(shmwin_stripes_bytes(1, 0) <= sizeof shared);
    shmwin_stripes_init(&stripes, shared, 1, 0, 0);
    for (enum shmwin_type type = 0; type < SHMWIN_TYPES; type++) {
        for (enum shmwin_op op = 0; shmwin_type_is_word(type) && op < SHMWIN_OPS; op++) {
            for (int round = 0; reference_has(op, type) && round < 500; round++) {
                uint64_t expected = 0, origin = 0, old = 0;
                reference_random(&rng, type, &expected);
                reference_random(&rng, type, &origin);
                uint64_t target = expected;
                shmwin_update_one(&(struct shmwin_update){op, type, &stripes, 0}, &target, &origin,
                                  &old);
                assert_int_equal(old, expected);
                reference_combine(op, type, &expected, &origin);
                assert_true(reference_equal(type, &target, &expected));
            }
        }
    }
}

// A result must not depend on whether its element fell into a vector or into a tail.
static void max_and_min_keep_the_target_when_unordered(void **state)
{
    (void)state;
    enum { COUNT = 31 };
    const double targets[] = {NAN, 1, 0.0, -0.0}, origins[] = {1, NAN, -0.0, 0.0};
    for (enum shmwin_op op = SHMWIN_MAX; op <= SHMWIN_MIN; op++) {
        for (size_t pair = 0; pair < SHMWIN_COUNT_OF(targets); pair++) {
            double target[COUNT], origin[COUNT];
            for (int i = 0; i < COUNT; i++)
                target[i] = targets[pair], origin[i] = origins[pair];
            shmwin_reducer_for(op, SHMWIN_F64)((uintptr_t)target, 0, (uintptr_t)origin, 0,
                                               sizeof target, 1);
            for (int i = 0; i < COUNT; i++)
                assert_memory_equal(&target[i], &targets[pair], sizeof(double));
        }
    }
}

// The bits of 1 + 2^-112, which no narrower format holds, times the complex number 2.
static void binary128_keeps_its_last_bit(void **state)
{
    (void)state;
    uint64_t target[4] = {1, 0x3fffUL << 48}, two[4] = {0, 0x4000UL << 48};
    const uint64_t doubled[4] = {1, 0x4000UL << 48};
    shmwin_reducer_for(SHMWIN_PROD, SHMWIN_COMPLEX_F128)((uintptr_t)target, 0, (uintptr_t)two, 0,
                                                         sizeof target, 1);
    assert_memory_equal(target, doubled, sizeof target);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_reducers_match_the_reference),
        cmocka_unit_test(vector_reducers_match_the_reference),
        cmocka_unit_test(the_best_usable_set_is_chosen),
        cmocka_unit_test(each_type_has_its_ops_and_no_others),
        cmocka_unit_test(cpu_atomics_match_the_reference),
        cmocka_unit_test(max_and_min_keep_the_target_when_unordered),
        cmocka_unit_test(binary128_keeps_its_last_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
