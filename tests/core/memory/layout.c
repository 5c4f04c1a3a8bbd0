// Layout arithmetic, held to the rules in docs/layout.md.
#include "tests/core/support/support.h"

#include <errno.h>

#include "shmem/memory/layout.h"

enum { MOST_PIECES = 12 };

static size_t random_size(struct rng *rng)
{
    size_t unit = rng_below(rng, 2) ? shmwin_page_size() : shmwin_huge_page_size();
    const size_t sizes[] = {0, 0, 1, unit - 1, unit, unit + 1, rng_below(rng, 5000 * unit)};
    return sizes[rng_below(rng, SHMWIN_COUNT_OF(sizes))];
}

// The lowest offset from `end` on that the rules allow for a run or piece of `bytes`.
static size_t expected_start(size_t end, size_t bytes, size_t alignment, size_t mapped_at)
{
    size_t unit = bytes < shmwin_huge_page_size() ? shmwin_page_size() : shmwin_huge_page_size();
    unit = unit > alignment ? unit : alignment;
    assert_int_equal(mapped_at % unit, 0);
    return (end + unit - 1) / unit * unit;
}

static void check_layout(struct shmwin_layout_request request, struct shmwin_piece *pieces,
                         size_t count, size_t total)
{
    struct shmwin_stretch span;
    assert_int_equal(shmwin_lay_out(request, pieces, count, &span), 0);
    size_t end = request.start;
    if (request.contiguous && total > 0)
        end = expected_start(end, total, request.alignment, span.alignment);
    size_t begin = total > 0 ? SIZE_MAX : end;
    for (size_t i = 0; i < count; i++) {
        if (!request.contiguous && pieces[i].bytes > 0)
            end = expected_start(end, pieces[i].bytes, request.alignment, span.alignment);
        assert_int_equal(pieces[i].offset, end);
        if (pieces[i].bytes > 0 && end < begin)
            begin = end;
        end += pieces[i].bytes;
    }
    assert_int_equal(span.begin, begin);
    assert_int_equal(span.end, end);
    assert_int_equal(span.bytes, total);
    assert_int_equal(span.contiguous, request.contiguous);
}

static void random_layouts_follow_the_rules(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (int round = 0; round < 20000; round++) {
        struct shmwin_piece pieces[MOST_PIECES];
        size_t count = 1 + rng_below(&rng, MOST_PIECES);
        size_t total = 0;
        for (size_t i = 0; i < count; i++)
            total += pieces[i].bytes = random_size(&rng);
        struct shmwin_layout_request request = {.contiguous = round % 2};
        request.start = random_size(&rng);
        request.alignment = (size_t)1 << rng_below(&rng, 32) >> 1;
        check_layout(request, pieces, count, total);
    }
}

static void a_contiguous_run_is_its_prefix_sums(void **state)
{
    (void)state;
    struct shmwin_piece pieces[] = {{.bytes = 0}, {.bytes = 3}, {.bytes = 0}, {.bytes = 5}, {0}};
    const size_t offsets[] = {0, 0, 3, 3, 8};
    struct shmwin_stretch span;
    assert_int_equal(shmwin_lay_out((struct shmwin_layout_request){.contiguous = true}, pieces,
                                    SHMWIN_COUNT_OF(pieces), &span),
                     0);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(pieces); i++)
        assert_int_equal(pieces[i].offset, offsets[i]);
}

static void sums_that_wrap_are_refused(void **state)
{
    (void)state;
    const size_t half = (size_t)1 << 63;
    const struct {
        size_t sizes[3], start, alignment;
    } cases[] = {
        {{half - 1, half - 1, 2}, 0, 0}, {{half - 1, 1, 0}, 0, 0}, {{SIZE_MAX, 0, 0}, 0, 0},
        {{1, 0, 0}, SIZE_MAX - 1, 0},    {{1, 1, 1}, 1, half},
    };
    for (size_t i = 0; i < 2 * SHMWIN_COUNT_OF(cases); i++) {
        const size_t *sizes = cases[i / 2].sizes;
        struct shmwin_piece pieces[] = {{0, sizes[0]}, {0, sizes[1]}, {0, sizes[2]}};
        struct shmwin_layout_request request = {cases[i / 2].start, cases[i / 2].alignment, i % 2};
        struct shmwin_stretch span;
        assert_int_equal(shmwin_lay_out(request, pieces, 3, &span), -EOVERFLOW);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_layouts_follow_the_rules),
        cmocka_unit_test(a_contiguous_run_is_its_prefix_sums),
        cmocka_unit_test(sums_that_wrap_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
