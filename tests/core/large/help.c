// Sums that several processes do together: every word is added exactly once, whatever a helper
// does.
#include "shmem/large/helper.h"
#include "shmem/large/transfer.h"
#include "shmem/memory/text.h"
#include "shmem/sync/wait.h"
#include "tests/core/support/support.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RANKS = 3, WORDS = 96 << 10, BYTES = WORDS * sizeof(uint64_t), ROUNDS = 20 };

enum setting { MAPPED, PRIVATE, FAILING, DENIED, CROWDED };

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
                                 SHMWIN_BY_VECTORS};
}

// Helpers are told of a second copy of the operands, some of whose pages the kernel will not read.
static void work_on_readable(const void *readable, const struct shmwin_large *large,
                             struct shmwin_slice piece)
{
    struct shmwin_large own = *large;
    own.near.address = (uintptr_t)readable;
    shmwin_work_on(&own, piece);
    sched_yield();
}

static void originate(struct stage *stage, struct shmwin_board *board, uint64_t *shared)
{
    static const struct shmwin_step every_other = {24, WORDS / 6, 48, 0, {NULL}};
    static const struct shmwin_plan plan = {&every_other, 1, 0, BYTES, {0, BYTES - 24}};
    uint64_t *sums = shared, *readable = shared + WORDS, idle_ns = 0;
    uint64_t *private =
        mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < WORDS; i++)
        readable[i] = private[i] = i + 1;
    for (size_t at = 0; stage->setting == FAILING && at < BYTES; at += 5 * (size_t)getpagesize())
        assert_int_equal(mprotect((char *)private + at, 1, PROT_NONE), 0);
    const uint64_t *operands =
        stage->setting == MAPPED || stage->setting == CROWDED ? readable : private;
    struct shmwin_whereabouts where = {1, shmwin_range_in_segment(operands, BYTES),
                                       shmwin_range_in_segment(sums, BYTES), 0};
    struct shmwin_worker worker = {work_on_readable, readable, 1};
    size_t rounds = 0;
    bool expects_help = stage->setting <= PRIVATE;
    for (; rounds < ROUNDS || (expects_help && !stage->helped); rounds++)
        for (int strided = 0; strided < 2; strided++) {
            struct shmwin_large large =
                sum_of(sums, operands, board->stripes, strided ? &plan : NULL);
            stage->helped += shmwin_share_work(board, &large, &where, &worker, &idle_ns);
        }
    for (size_t i = 0; i < WORDS; i++)
        assert_int_equal(sums[i], rounds * (i + 1 + (i % 6 < 3 ? i / 6 * 3 + i % 6 + 1 : 0)));
    stage->is_over = true;
}

static void take_part(int rank, int size, void *context)
{
    struct stage *stage = context;
    struct shmwin_segment *segment;
    struct shmwin_stripes stripes;
    struct shmwin_board board;
    assert_int_equal(
        shmwin_segment_map(stage->fd, stage->handle.id, control_bytes() + 2UL * BYTES, 0, &segment),
        0);
    shmwin_stripes_init(&stripes, segment->base + shmwin_board_bytes(size), size, BYTES, rank);
    shmwin_board_init(&board, segment->base, size, rank, stage->handle.id, &stripes);
    board.help = stage->setting == CROWDED ? SHMWIN_HELP_IF_IT_PAYS : SHMWIN_HELP_FORCED;
    board.may_use_kernel = stage->setting != DENIED || rank == 0;
    if (stage->setting == CROWDED)
        shmwin_wait_expect_crowd();
    shmwin_help_watch(&board);
    team_barrier();
    if (rank == 0)
        originate(stage, &board, (uint64_t *)(segment->base + control_bytes()));
    while (!stage->is_over)
        if (!shmwin_help_poll())
            sched_yield();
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

#define WITH(how) \
    { \
        .name = #how, .test_func = sums_are_right, .initial_state = (enum setting[]) \
        { \
            how \
        } \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {WITH(MAPPED), WITH(PRIVATE), WITH(FAILING), WITH(DENIED),
                                       WITH(CROWDED)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
