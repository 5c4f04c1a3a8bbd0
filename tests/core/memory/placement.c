// Plans for machines that we describe, and their effect on this one. tests/numa/ sees real nodes.
#include "tests/core/memory/process.h"

#include "shmem/memory/linux.h"
#include "shmem/memory/policy.h"
#include "tests/core/memory/offer.h"
#include "tests/core/memory/window.h"

#define AUTO SHMWIN_PLACEMENT_AUTO
#define FIRST_TOUCH SHMWIN_PLACEMENT_FIRST_TOUCH
#define LOCAL SHMWIN_PLACEMENT_LOCAL
#define INTERLEAVE SHMWIN_PLACEMENT_INTERLEAVE
#define HUGE shmwin_huge_page_size()

static const struct shmwin_machine two_sockets = {.numa_nodes = 2};

static struct window wide_window(size_t bytes_per_rank)
{
    struct window window = {.ranks = MOST_RANKS, .offer = SHMWIN_PAGES_HUGE_BY_TOUCH};
    for (int rank = 0; rank < MOST_RANKS; rank++)
        window.pieces[rank].bytes = bytes_per_rank;
    return window;
}

static struct shmwin_page_plan plan(struct window *window, const struct shmwin_machine *machine,
                                    size_t allowance)
{
    window_lay_out(window);
    return shmwin_plan_pages(&window->request, machine, window->offer, allowance);
}

static void only_a_binding_by_the_launcher_gives_a_policy_unasked(void **state)
{
    (void)state;
    static const struct {
        unsigned nodes;
        bool is_bound, contiguous, has_policy;
        enum shmwin_placement asked, planned;
    } rules[] = {
        {2, true, false, false, AUTO, LOCAL},
        {2, false, false, false, AUTO, FIRST_TOUCH},
        {2, true, true, false, AUTO, FIRST_TOUCH},
        {2, true, false, true, AUTO, FIRST_TOUCH},
        {1, true, false, false, AUTO, FIRST_TOUCH},
        {2, true, false, false, FIRST_TOUCH, FIRST_TOUCH},
        {2, false, true, true, LOCAL, LOCAL},
        {2, false, true, false, INTERLEAVE, INTERLEAVE},
    };
    for (size_t i = 0; i < SHMWIN_COUNT_OF(rules); i++) {
        struct window window = wide_window(2 * HUGE);
        window.ranks = 4;
        struct shmwin_machine machine = {.numa_nodes = rules[i].nodes,
                                         .has_memory_policy = rules[i].has_policy};
        window.is_launched_on_one_node = rules[i].is_bound;
        window.contiguous = rules[i].contiguous;
        window.placement = rules[i].asked;
        struct shmwin_page_plan planned = plan(&window, &machine, SIZE_MAX);
        if (planned.placement != rules[i].planned || planned.huge_bytes != 8 * HUGE)
            fail_msg("rule %zu: placement %d, %zu bytes huge", i, planned.placement,
                     planned.huge_bytes);
    }
}

static void expect_plan(struct window *window, size_t allowance, enum shmwin_page_reason reason,
                        size_t huge_pages)
{
    struct shmwin_page_plan planned = plan(window, &two_sockets, allowance);
    assert_int_equal(planned.reason, reason);
    assert_int_equal(planned.huge_bytes, huge_pages * HUGE);
}

static void a_plan_says_why_pages_are_ordinary(void **state)
{
    (void)state;
    struct window window = wide_window(HUGE / 2);
    expect_plan(&window, SIZE_MAX, SHMWIN_PAGES_TOO_SMALL, 0);
    window.contiguous = true;
    expect_plan(&window, SIZE_MAX, SHMWIN_PAGES_HUGE_BY_TOUCH, MOST_RANKS / 2 - 1);
    expect_plan(&window, 8 * HUGE - 1, SHMWIN_PAGES_OVER_BOUND, 7);
    window.offer = SHMWIN_PAGES_SECCOMP;
    expect_plan(&window, SIZE_MAX, SHMWIN_PAGES_SECCOMP, 0);
    window.huge_pages = SHMWIN_HUGE_PAGES_FALSE;
    expect_plan(&window, SIZE_MAX, SHMWIN_PAGES_UNWANTED, 0);
    window.huge_pages = SHMWIN_HUGE_PAGES_TRUE;
    for (window.offer = SHMWIN_PAGES_NOT_BUILT_IN; window.offer <= SHMWIN_PAGES_DENIED;
         window.offer++)
        expect_plan(&window, SIZE_MAX, window.offer, 0);
    window.placement = LOCAL;
    expect_plan(&window, SIZE_MAX, SHMWIN_PAGES_TOO_SMALL, 0);
}

static void a_refused_placement_leaves_a_working_window(void **state)
{
    (void)state;
    struct window window = {.ranks = 1, .pieces = {{.bytes = 100}}};
    window_open(&window);
    char *page = window.segment->base + window.pieces[0].offset;
    const unsigned nodes[] = {1023, 0, INT32_MAX};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(nodes); i++)
        shmwin_prefer_node(page, shmwin_page_size(), nodes[i]);
    assert_int_equal(count_segment_mappings(), 1);
    assert_int_equal(committed_bytes(window.handle.fd), 0);
    *page = 1;
    window_close(&window);
}

// The memory that a touch of one byte takes.
static size_t touch(const struct window *window, char *base, size_t offset)
{
    size_t before = committed_bytes(window->handle.fd);
    base[offset] = 1;
    return committed_bytes(window->handle.fd) - before;
}

static size_t touch_piece(const struct window *window, size_t rank, size_t offset)
{
    return touch(window, window->segment->base, window->pieces[rank].offset + offset);
}

static void open_lazily(struct window *window, size_t rank, size_t allowance, size_t own_pages)
{
    if (!has_huge_pages_by_touch())
        skip_because("there are no huge pages by first touch here");
    window_open(window);
    assert_int_equal(window_place(window, rank, allowance), own_pages * HUGE);
    assert_int_equal(committed_bytes(window->handle.fd), 0);
}

static void only_whole_huge_pages_of_data_are_huge(void **state)
{
    (void)state;
    size_t page = shmwin_page_size();
    struct window window = {.ranks = 3,
                            .pieces = {{.bytes = 5 * HUGE / 2}, {.bytes = 1}, {.bytes = HUGE + 1}}};
    open_lazily(&window, 0, SIZE_MAX, 2);
    assert_int_equal(touch(&window, window.segment->base, 0), page);
    assert_int_equal(touch_piece(&window, 0, 7), HUGE);
    assert_int_equal(touch_piece(&window, 0, 2 * HUGE), page);
    assert_int_equal(touch_piece(&window, 1, 0), page);
    assert_int_equal(touch_piece(&window, 2, HUGE), page);
    assert_int_equal(touch_piece(&window, 2, HUGE - 1), HUGE);
    assert_int_equal(bytes_mapped_huge(), 2 * HUGE);

    char *twin = shmwin_segment_twin(window.segment);
    assert_int_equal(touch(&window, twin, window.pieces[0].offset + HUGE), HUGE);
    window_close(&window);
}

static void a_long_run_starts_with_ordinary_pages(void **state)
{
    (void)state;
    struct window window = {.ranks = 1, .pieces = {{.bytes = 64 * HUGE}}};
    open_lazily(&window, 0, SIZE_MAX, 63);
    assert_int_equal(touch_piece(&window, 0, HUGE - 1), shmwin_page_size());
    assert_int_equal(touch_piece(&window, 0, HUGE), HUGE);
    assert_int_equal(touch_piece(&window, 0, 64 * HUGE - 1), HUGE);
    window_close(&window);
}

static void pieces_share_a_short_allowance_evenly(void **state)
{
    (void)state;
    struct window window = {.ranks = 2, .pieces = {{.bytes = 8 * HUGE}, {.bytes = 4 * HUGE}}};
    open_lazily(&window, 1, 6 * HUGE, 2);
    assert_int_equal(touch_piece(&window, 0, 3 * HUGE), HUGE);
    assert_int_equal(touch_piece(&window, 0, 4 * HUGE), shmwin_page_size());
    assert_int_equal(touch_piece(&window, 1, HUGE), HUGE);
    assert_int_equal(touch_piece(&window, 1, 2 * HUGE), shmwin_page_size());
    window_close(&window);
}

static void many_pieces_need_few_mappings(void **state)
{
    (void)state;
    struct window window = wide_window(HUGE + 1);
    open_lazily(&window, 100, SIZE_MAX, 1);
    assert_in_range(count_segment_mappings(), 1, 17);
    assert_int_equal(touch_piece(&window, 100, 0), HUGE);
    window_close(&window);

    window = wide_window(HUGE);
    open_lazily(&window, 100, SIZE_MAX, 1);
    assert_in_range(count_segment_mappings(), 1, 2);
    assert_int_equal(touch_piece(&window, 99, 0), HUGE);
    window_close(&window);
}

static void huge_pages_on_request_are_committed_if_that_is_the_only_way(void **state)
{
    (void)state;
    if (!has_usual_huge_pages() || madvise(NULL, 0, MADV_COLLAPSE) != 0)
        skip_because("Linux makes no huge pages on request here");
    for (int contiguous = 0; contiguous < 2; contiguous++) {
        struct window window = {.huge_pages = SHMWIN_HUGE_PAGES_TRUE,
                                .contiguous = contiguous,
                                .ranks = 3,
                                .pieces = {{.bytes = 5 * HUGE / 2}, {0}, {.bytes = 7 * HUGE / 4}}};
        window_open(&window);
        window.offer = SHMWIN_PAGES_NO_NAMESPACES_LEFT;
        char *first = window.segment->base + window.pieces[0].offset;
        first[HUGE + 1] = 42;
        size_t made = window_place(&window, 0, 2 * HUGE); // too little for all of it
        for (size_t rank = 0; rank < window.ranks; rank++)
            made += window_place(&window, rank, SIZE_MAX);
        assert_int_equal(first[HUGE + 1], 42);
        assert_int_equal(made, (contiguous ? 4 : 3) * HUGE);
        assert_int_equal(committed_bytes(window.handle.fd), made);
        window_close(&window);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_binding_by_the_launcher_gives_a_policy_unasked),
        cmocka_unit_test(a_plan_says_why_pages_are_ordinary),
        cmocka_unit_test(a_refused_placement_leaves_a_working_window),
        cmocka_unit_test(only_whole_huge_pages_of_data_are_huge),
        cmocka_unit_test(a_long_run_starts_with_ordinary_pages),
        cmocka_unit_test(pieces_share_a_short_allowance_evenly),
        cmocka_unit_test(many_pieces_need_few_mappings),
        cmocka_unit_test(huge_pages_on_request_are_committed_if_that_is_the_only_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
