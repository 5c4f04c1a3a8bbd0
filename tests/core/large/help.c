// Sums that an origin and its target do together: every word is added exactly once, whatever the
// helper does. A third rank polls too, and must be given nothing.
#include "shmem/large/helper.h"
#include "shmem/large/touch.h"
#include "shmem/large/transfer.h"
#include "shmem/memory/text.h"
#include "shmem/sync/wait.h"
#include "tests/core/support/support.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { RANKS = 3, WORDS = 96 << 10, BYTES = WORDS * sizeof(uint64_t), ROUNDS = 20 };

enum setting { MAPPED, STOPPED, PRIVATE, FAILING, DENIED, CROWDED, TARGET_AWAY };

struct stage {
    enum setting setting;
    struct shmwin_handle handle;
    int fd;
    _Atomic bool is_over;
    _Atomic size_t helped;
};

static size_t control_bytes(void)
{
    return shmwin_board_bytes(RANKS) + shmwin_stripes_bytes(RANKS, BYTES);
}

static struct shmwin_large sum_of(uint64_t *to, const uint64_t *from,
                                  struct shmwin_stripes *stripes, const struct shmwin_plan *plan)
{
    size_t bytes = plan ? BYTES / 2 : BYTES;
    return (struct shmwin_large){SHMWIN_UPDATE,
                                 {.address = (uintptr_t)from, .bytes = bytes},
                                 {(uintptr_t)to, bytes, plan, 1},
                                 bytes,
                                 {SHMWIN_SUM, SHMWIN_U64, stripes, -(uintptr_t)to},
                                 false};
}

// The origin has its own copy of the operands, so that the helper can be kept from reading them.
static void work_on_readable(const void *readable, const struct shmwin_large *large,
                             struct shmwin_slice piece)
{
    struct shmwin_large own = *large;
    own.near.address = (uintptr_t)readable;
    shmwin_work_on(&own, piece);
    sched_yield();
}

// The pages are protected only once the origin has touched them.
static void work_and_hinder(const void *readable, const struct shmwin_large *large,
                            struct shmwin_slice piece)
{
    char *operands = (char *)large->near.address;
    for (size_t at = 0; piece.offset == 0 && at < BYTES; at += 29 * (size_t)getpagesize())
        assert_int_equal(mprotect(operands + at, 1, PROT_NONE), 0);
    work_on_readable(readable, large, piece);
}

static bool is_done(const struct stage *stage, const struct shmwin_board *board)
{
    if (stage->setting == STOPPED)
        return board->shuns_help_until > shmwin_now_ns();
    return stage->setting > PRIVATE || stage->helped;
}

static void originate(struct stage *stage, struct shmwin_board *board, uint64_t *shared)
{
    static const struct shmwin_step every_other = {24, WORDS / 6, 48, 0, {NULL}};
    static const struct shmwin_plan plan = {&every_other, 1, 0, BYTES, {0, BYTES - 24}};
    enum setting setting = stage->setting;
    uint64_t *sums = shared, *readable = shared + WORDS;
    uint64_t *private =
        mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < WORDS; i++)
        readable[i] = private[i] = i + 1;
    const uint64_t *operands = setting >= PRIVATE && setting <= DENIED ? private : readable;
    struct shmwin_whereabouts where = {.target = 1,
                                       .near = shmwin_range_in_segment(operands, BYTES),
                                       .far = shmwin_range_in_segment(sums, BYTES)};
    struct shmwin_worker worker = {setting == FAILING ? work_and_hinder : work_on_readable,
                                   readable, false};
    size_t rounds = 0;
    for (; rounds < (setting == STOPPED ? 1 : ROUNDS) || !is_done(stage, board); rounds++)
        for (int strided = 0; strided < 2; strided++) {
            struct shmwin_large large =
                sum_of(sums, operands, board->stripes, strided ? &plan : NULL);
            assert_int_equal(mprotect(private, BYTES, PROT_READ), 0);
            stage->helped +=
                shmwin_share_work(board, &large, &where, &worker,
                                  setting == CROWDED ? SHMWIN_PACE_EVEN : SHMWIN_PACE_FORCED);
        }
    for (size_t i = 0; i < WORDS; i++)
        assert_int_equal(sums[i], rounds * (i + 1 + (i % 6 < 3 ? i / 6 * 3 + i % 6 + 1 : 0)));
    stage->is_over = true;
}

static struct shmwin_segment *segment;

static void protect_helpers_view(int access)
{
    mprotect(segment->twin, segment->bytes, access);
}

// A fault in the middle of a piece stands in for a debugger.
static void stop_for_a_while(int signal)
{
    (void)signal;
    protect_helpers_view(PROT_READ | PROT_WRITE);
    nanosleep(&(struct timespec){.tv_nsec = 20L * 1000 * 1000}, NULL);
}

static void help_until_over(const struct stage *stage, int rank)
{
    bool stops = stage->setting == STOPPED && rank == 1;
    if (stops) {
        assert_non_null(shmwin_segment_twin(segment));
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stop_for_a_while}, NULL);
    }
    while (!stage->is_over) {
        if (stops)
            protect_helpers_view(PROT_NONE);
        if ((stage->setting == TARGET_AWAY && rank == 1) || !shmwin_help_poll())
            sched_yield();
    }
}

static void take_part(int rank, int size, void *context)
{
    struct stage *stage = context;
    struct shmwin_stripes stripes;
    struct shmwin_board board;
    assert_int_equal(
        shmwin_segment_map(stage->fd, stage->handle.id, control_bytes() + 2UL * BYTES, 0, &segment),
        0);
    shmwin_stripes_init(&stripes, segment->base + shmwin_board_bytes(size), size, BYTES, rank);
    shmwin_board_init(&board, segment->base, size, rank, stage->handle.id, &stripes);
    board.help = SHMWIN_HELP_IF_IT_PAYS;
    board.may_use_process_vm = stage->setting != DENIED || rank == 0;
    if (stage->setting == CROWDED)
        shmwin_wait_expect_crowd();
    shmwin_help_watch(&board);
    team_barrier();
    if (rank == 0)
        originate(stage, &board, (uint64_t *)(segment->base + control_bytes()));
    if (rank == 0 && stage->setting == STOPPED) {
        board.shuns_help_until += UINT64_C(1000000000) * TEAM_SECONDS; // however slow this test is
        board.tasks[1].is_called = false;
        assert_false(shmwin_may_ask(&board, &(struct shmwin_large){0}, 1));
    }
    help_until_over(stage, rank);
    shmwin_help_unwatch(&board);
}

static bool kernel_copies(void)
{
    static uint64_t value = 1;
    return (shmwin_read_number("/proc/sys/kernel/yama/ptrace_scope", 0) == 0 || geteuid() == 0) &&
           shmwin_vm_is_allowed(
               &(struct shmwin_process){{getpid(), (uintptr_t)&value, 1}, NULL, SHMWIN_VM_UNTRIED});
}

// qemu-user does not.
static bool kernel_maps_twice(void)
{
    size_t bytes = (size_t)getpagesize();
    void *page = shared_alloc(bytes), *twin = mremap(page, 0, bytes, MREMAP_MAYMOVE);
    shared_free(page, bytes);
    return twin != MAP_FAILED && munmap(twin, bytes) == 0;
}

static void sums_are_right(void **state)
{
    struct stage *stage = shared_alloc(sizeof *stage);
    stage->setting = *(enum setting *)*state;
    if (stage->setting == PRIVATE && !kernel_copies())
        skip_because("process_vm_* is not allowed here");
    if (stage->setting <= PRIVATE && !kernel_maps_twice())
        skip_because("mremap makes no second mapping here");
    stage->fd = shmwin_file_create(control_bytes() + 2UL * BYTES, &stage->handle);
    team_run(RANKS, take_part, stage);
    if (stage->setting >= DENIED)
        assert_int_equal(stage->helped, 0);
    close(stage->fd);
    shared_free(stage, sizeof *stage);
}

static void expect_offered_pages(const void *context, const struct shmwin_large *large,
                                 struct shmwin_slice piece)
{
    (void)context;
    unsigned char exists[BYTES / 2 / 4096];
    const uintptr_t sides[] = {large->near.address, large->far.address};
    for (size_t i = 0; piece.offset == 0 && i < SHMWIN_COUNT_OF(sides); i++) {
        assert_int_equal(mincore((char *)sides[i] + BYTES / 2, BYTES / 2, exists), 0);
        assert_null(memchr(exists, 0, BYTES / 2 / (size_t)getpagesize()));
    }
}

// Each transfer goes a little further into a fresh window.
static void offers_only_pages_that_exist(void **state)
{
    (void)state;
    enum { ALL = 8 * BYTES, STEP = BYTES / 4 };
    static struct shmwin_task tasks[2];
    struct shmwin_handle handle;
    struct shmwin_board board;
    int fd = shmwin_file_create(ALL, &handle);
    assert_int_equal(shmwin_segment_map(fd, handle.id, ALL, 0, &segment), 0);
    shmwin_board_init(&board, tasks, 2, 0, handle.id, NULL);
    for (char *near = segment->base; near < segment->base + 2UL * BYTES; near += STEP) {
        struct shmwin_large large = sum_of((void *)(near + ALL / 2), (void *)near, NULL, NULL);
        struct shmwin_whereabouts where = {.target = 1,
                                           .near = shmwin_range_in_segment(near, BYTES),
                                           .far = shmwin_range_in_segment(segment->base, ALL)};
        shmwin_share_work(&board, &large, &where,
                          &(struct shmwin_worker){.work = expect_offered_pages}, SHMWIN_PACE_EVEN);
    }
    shmwin_segment_release(segment);
    close(fd);
}

// Fresh pages exist afterwards exactly where the piece has bytes, and no byte has changed.
static void touches_the_pages_of_a_piece(void **state)
{
    (void)state;
    enum { PAGES = 64 };
    const size_t page = (size_t)getpagesize(), all = PAGES * page;
    struct rng rng = {7};
    for (int round = 0; round < 300; round++) {
        char *memory = mmap(NULL, all, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(memory, all, MADV_NOHUGEPAGE);
        size_t size = 1 + rng_below(&rng, round & 1 ? 3 * page : 100);
        size_t stride = size + rng_below(&rng, round & 2 ? 3 * page : 100);
        size_t start = rng_below(&rng, page), count = (all - start) / stride;
        struct shmwin_step step = {.size = size, .count = count, .stride = (ptrdiff_t)stride};
        struct shmwin_plan plan = {.steps = &step, .length = 1, .extent = (ptrdiff_t)all};
        struct shmwin_slice piece = {rng_below(&rng, size * count), 0};
        piece.bytes = 1 + rng_below(&rng, size * count - piece.offset);
        shmwin_touch_pages(
            &(struct shmwin_buffer){(uintptr_t)memory + start, size * count, &plan, 1}, piece,
            round & 4);
        unsigned char exists[PAGES], expected[PAGES] = {0};
        for (size_t i = piece.offset; i < piece.offset + piece.bytes; i++)
            expected[(start + i / size * stride + i % size) / page] = 1;
        assert_int_equal(mincore(memory, all, exists), 0);
        assert_memory_equal(exists, expected, PAGES);
        assert_true(memory[0] == 0 && memcmp(memory, memory + 1, all - 1) == 0);
        munmap(memory, all);
    }
}

#define WITH(how) \
    { \
        .name = #how, .test_func = sums_are_right, .initial_state = (enum setting[]) \
        { \
            how \
        } \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH(MAPPED),
        WITH(PRIVATE),
        WITH(FAILING),
        WITH(DENIED),
        WITH(CROWDED),
        WITH(STOPPED),
        WITH(TARGET_AWAY),
        cmocka_unit_test(offers_only_pages_that_exist),
        cmocka_unit_test(touches_the_pages_of_a_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
