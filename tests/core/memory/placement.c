// Plans for machines that we describe, and their effect on this one. tests/numa/ sees real nodes.
#include "tests/core/memory/process.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/core/memory/window.h"

#define AUTO SHMWIN_PLACEMENT_AUTO
#define FIRST_TOUCH SHMWIN_PLACEMENT_FIRST_TOUCH
#define LOCAL SHMWIN_PLACEMENT_LOCAL
#define INTERLEAVE SHMWIN_PLACEMENT_INTERLEAVE

enum binding { UNBOUND, BOTH_SOCKETS, ONE_SOCKET };

// Two sockets of 96 cores with a rank on each core, and 512 GiB available.
struct job {
    struct window window;
    struct shmwin_machine machine;
    struct shmwin_budget budget;
};

static struct job big_job(enum binding binding, size_t bytes_per_rank)
{
    struct job job = {
        .window = {.ranks = MOST_RANKS},
        .machine = {.numa_nodes = 2,
                    .huge_page_bytes = shmwin_huge_page_size(),
                    .can_collapse = true},
        .budget = {.total = 768 * GIB, .available = 512 * GIB},
    };
    for (int rank = 0; rank < MOST_RANKS; rank++) {
        const int nodes[] = {[UNBOUND] = -1, [BOTH_SOCKETS] = rank / 96, [ONE_SOCKET] = 1};
        job.window.pieces[rank].bytes = bytes_per_rank;
        job.window.localities[rank].numa = nodes[binding];
    }
    return job;
}

static struct shmwin_page_plan plan(struct job *job)
{
    window_lay_out(&job->window);
    return shmwin_plan_pages(&job->window.request, &job->machine, &job->budget);
}

static void automatic_choices_never_defeat_first_touch(void **state)
{
    (void)state;
    static const struct {
        enum binding binding;
        unsigned nodes;
        bool contiguous, has_policy;
        enum shmwin_placement asked, planned;
        bool huge;
    } rules[] = {
        {BOTH_SOCKETS, 2, false, false, AUTO, LOCAL, true},
        {BOTH_SOCKETS, 2, true, false, AUTO, FIRST_TOUCH, false},
        {BOTH_SOCKETS, 2, false, false, FIRST_TOUCH, FIRST_TOUCH, false},
        {BOTH_SOCKETS, 2, true, false, LOCAL, LOCAL, true},
        {BOTH_SOCKETS, 2, true, false, INTERLEAVE, INTERLEAVE, true},
        {BOTH_SOCKETS, 2, false, true, AUTO, FIRST_TOUCH, false},
        {BOTH_SOCKETS, 1, true, false, AUTO, FIRST_TOUCH, false}, // a cpuset for each rank
        {BOTH_SOCKETS, 1, false, false, AUTO, LOCAL, true},
        {ONE_SOCKET, 2, true, false, AUTO, FIRST_TOUCH, true},
        {ONE_SOCKET, 2, true, true, AUTO, FIRST_TOUCH, false},
        {UNBOUND, 2, false, false, AUTO, FIRST_TOUCH, false},
        {UNBOUND, 2, false, false, LOCAL, LOCAL, false},
        {UNBOUND, 2, false, false, INTERLEAVE, INTERLEAVE, true},
        {UNBOUND, 1, true, false, AUTO, FIRST_TOUCH, true},
        {ONE_SOCKET, 1, false, false, AUTO, FIRST_TOUCH, true},
    };
    for (size_t i = 0; i < SHMWIN_COUNT_OF(rules); i++) {
        struct job job = big_job(rules[i].binding, 64 * MIB);
        job.machine.numa_nodes = rules[i].nodes;
        job.machine.has_memory_policy = rules[i].has_policy;
        job.window.contiguous = rules[i].contiguous;
        job.window.placement = rules[i].asked;
        struct shmwin_page_plan planned = plan(&job);
        if (planned.placement != rules[i].planned || planned.huge_pages != rules[i].huge)
            fail_msg("rule %zu: placement %d, huge pages %d", i, planned.placement,
                     planned.huge_pages);

        job.window.huge_pages = SHMWIN_HUGE_PAGES_FALSE;
        assert_false(plan(&job).huge_pages);
        job.window.huge_pages = SHMWIN_HUGE_PAGES_TRUE;
        assert_true(plan(&job).huge_pages);
        job.machine.can_collapse = false;
        assert_false(plan(&job).huge_pages);
    }
}

static void huge_pages_take_a_bounded_share_of_memory(void **state)
{
    (void)state;
    struct job job = big_job(BOTH_SOCKETS, 128 * MIB); // 24 GiB
    job.budget.in_huge_pages = 8 * GIB;
    assert_true(plan(&job).huge_pages);
    job.budget.in_huge_pages += 1;
    assert_false(plan(&job).huge_pages);

    job.window.huge_pages = SHMWIN_HUGE_PAGES_TRUE;
    job.budget.available = 27 * GIB;
    assert_true(plan(&job).huge_pages);
    job.budget.available = 26 * GIB;
    assert_false(plan(&job).huge_pages);
    job.budget = (struct shmwin_budget){0};
    assert_false(plan(&job).huge_pages);
}

static void no_rank_commits_more_than_a_gibibyte_unasked(void **state)
{
    (void)state;
    struct job job = big_job(BOTH_SOCKETS, 0);
    job.window.pieces[0].bytes = GIB;
    assert_true(plan(&job).huge_pages);
    job.window.pieces[0].bytes = 2 * GIB;
    assert_false(plan(&job).huge_pages);
    job.window.contiguous = true;
    job.window.placement = INTERLEAVE;
    assert_true(plan(&job).huge_pages);
}

static void small_pieces_get_huge_pages_only_as_a_run(void **state)
{
    (void)state;
    struct job job = big_job(ONE_SOCKET, shmwin_huge_page_size() / 2);
    assert_false(plan(&job).huge_pages);
    job.window.contiguous = true;
    assert_true(plan(&job).huge_pages);
}

static void a_sparse_window_commits_only_what_is_touched(void **state)
{
    (void)state;
    struct window window = {.ranks = 2, .pieces = {{.bytes = 4 * GIB}, {.bytes = 4 * GIB}}};
    window_open(&window);
    assert_int_equal(window_place(&window), 0);
    assert_int_equal(committed_bytes(window.handle.fd), 0);
    window_close(&window);
}

static void a_refused_placement_leaves_a_working_window(void **state)
{
    (void)state;
    struct window window = {.placement = LOCAL,
                            .ranks = 3,
                            .pieces = {{.bytes = 100}, {.bytes = 100}, {.bytes = 100}},
                            .localities = {{.numa = 1023}, {.numa = 0}, {.numa = INT32_MAX}}};
    window_open(&window);
    window_place(&window);
    assert_int_equal(count_segment_mappings(), 1);
    assert_int_equal(committed_bytes(window.handle.fd), 0);
    for (size_t rank = 0; rank < window.ranks; rank++)
        window.segment->base[window.pieces[rank].offset] = 1;
    window_close(&window);
}

// Asks the kernel directly, so that no fault in shmem/ can pass for a lack of huge pages.
static bool kernel_gives_huge_pages(size_t count)
{
    enum { COLLAPSE = 25 }; // MADV_COLLAPSE, which glibc has only from 2.37
    char text[32] = "";
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "r");
    if (!file)
        return false;
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    size_t huge = strtoul(text, NULL, 10), bytes = count * huge;
    int fd = memfd_create("probe", MFD_CLOEXEC);
    assert_int_equal(ftruncate(fd, (off_t)bytes), 0);
    char *room = shared_alloc(bytes + huge);
    char *base = room + -(uintptr_t)room % huge;
    assert_ptr_equal(mmap(base, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0),
                     base);
    for (size_t at = 0; at < bytes; at += huge)
        base[at] = 1;
    // An emulator accepts any advice, even none that exists.
    bool gives = madvise(base, bytes, COLLAPSE) == 0 && madvise(base, bytes, -1) != 0;
    shared_free(room, bytes + huge);
    close(fd);
    return gives;
}

static void huge_pages_cover_whole_ones_and_keep_the_contents(void **state)
{
    (void)state;
    size_t huge = shmwin_huge_page_size();
    if (!kernel_gives_huge_pages(4))
        skip_because("the kernel gives no huge pages of shared memory");
    for (int contiguous = 0; contiguous < 2; contiguous++) {
        struct window window = {.huge_pages = SHMWIN_HUGE_PAGES_TRUE,
                                .contiguous = contiguous,
                                .ranks = 3,
                                .pieces = {{.bytes = 5 * huge / 2}, {0}, {.bytes = 7 * huge / 4}}};
        window_open(&window);
        char *first = window.segment->base + window.pieces[0].offset;
        first[huge + 1] = 42;
        size_t made = window_place(&window);
        size_t committed = committed_bytes(window.handle.fd);
        assert_int_equal(first[huge + 1], 42);
        window_close(&window);

        size_t whole = (contiguous ? 4 : 3) * huge;
        assert_int_equal(made, whole);
        assert_int_equal(committed, whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(automatic_choices_never_defeat_first_touch),
        cmocka_unit_test(huge_pages_take_a_bounded_share_of_memory),
        cmocka_unit_test(no_rank_commits_more_than_a_gibibyte_unasked),
        cmocka_unit_test(small_pieces_get_huge_pages_only_as_a_run),
        cmocka_unit_test(a_sparse_window_commits_only_what_is_touched),
        cmocka_unit_test(a_refused_placement_leaves_a_working_window),
        cmocka_unit_test(huge_pages_cover_whole_ones_and_keep_the_contents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
