// Asks Linux where the pages of segments are. ./run boots it on a machine with two NUMA nodes,
// each with one CPU of the same number.
#include "tests/core/memory/process.h"

#include <numaif.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/reboot.h>
#include <unistd.h>

#include "tests/core/memory/window.h"

enum { NODES = 2 };

typedef int node_rule(const struct window *window, size_t offset);

struct trial {
    struct window window;
    bool is_narrowed; // the ranks have bound themselves to one CPU, as under OMP_PROC_BIND
    bool has_no_tmpfs;
    bool owners_fill;                   // else rank 0 touches everything first
    size_t huge_bytes, committed_bytes; // after all is touched, and before anything is
    node_rule *node_at;
};

static void bind_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((size_t)cpu, &set);
    assert_int_equal(sched_setaffinity(0, sizeof set, &set), 0);
}

static int node_of(char *address)
{
    int node = -1;
    assert_int_equal(get_mempolicy(&node, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR), 0);
    return node;
}

static int on_owner(const struct window *window, size_t offset)
{
    return offset >= window->pieces[1].offset;
}

// The first owner has touched all of the huge page that the two share.
static int on_owner_by_huge_pages(const struct window *window, size_t offset)
{
    return on_owner(window, offset & ~(shmwin_huge_page_size() - 1));
}

static int on_first_toucher(const struct window *window, size_t offset)
{
    (void)window, (void)offset;
    return 0;
}

static int alternating(const struct window *window, size_t offset, size_t unit)
{
    size_t begin = window->request.span.begin;
    return (node_of(window->segment->base + begin) + (int)((offset - begin) / unit)) % NODES;
}

static int alternating_pages(const struct window *window, size_t offset)
{
    return alternating(window, offset, shmwin_page_size());
}

static int alternating_huge_pages(const struct window *window, size_t offset)
{
    return alternating(window, offset, shmwin_huge_page_size());
}

// Rank 0's file, opened and mapped anew as a peer does.
static void attach(struct window *window)
{
    struct shmwin_stretch span = window->request.span;
    int fd = shmwin_file_open(window->handle);
    assert_int_equal(
        shmwin_segment_map(fd, window->handle.id, span.end, span.alignment, &window->segment), 0);
    close(fd);
}

static void fill(const struct window *window, struct shmwin_piece piece)
{
    memset(window->segment->base + piece.offset, 1, piece.bytes);
}

static void check_pages(const struct trial *trial, const struct window *window)
{
    for (size_t rank = 0; rank < window->ranks; rank++) {
        struct shmwin_piece piece = window->pieces[rank];
        fill(window, piece);
        size_t page = shmwin_page_size();
        for (size_t at = shmwin_round_up(piece.offset, page); at < piece.offset + piece.bytes;
             at += page)
            assert_int_equal(node_of(window->segment->base + at), trial->node_at(window, at));
    }
    assert_int_equal(bytes_mapped_huge(), trial->huge_bytes);
    assert_in_range(count_segment_mappings(), 1, trial->huge_bytes ? 5 : 1);
}

static void be_rank(int rank, int size, void *context)
{
    (void)size;
    struct trial *trial = context;
    assert_int_equal(setgid(NOBODY), 0);
    assert_int_equal(setuid(NOBODY), 0);
    assert_int_equal(prctl(PR_SET_DUMPABLE, 1L), 0);
    bind_to(trial->is_narrowed ? 1 : rank);
    assert_int_equal(shmwin_locality().numa, trial->is_narrowed ? 1 : rank);
    assert_int_equal(shmwin_machine()->numa_nodes, NODES);
    if (rank == 0) {
        trial->window.is_launched_on_one_node = !trial->is_narrowed;
        window_open(&trial->window);
        assert_int_equal(trial->window.offer, SHMWIN_PAGES_HUGE_BY_TOUCH);
    }
    team_barrier();

    struct window window = trial->window;
    if (rank != 0)
        attach(&window);
    window.request.pieces = window.pieces;
    window.offer = trial->has_no_tmpfs ? SHMWIN_PAGES_MOUNT_FAILED : window.offer;
    window_place(&window, (size_t)rank, SIZE_MAX);
    team_barrier();
    if (rank == 0)
        assert_int_equal(committed_bytes(window.handle.fd), trial->committed_bytes);
    bind_to(rank);
    team_barrier();
    for (int piece = 0; piece < NODES; piece++) {
        if (rank == (trial->owners_fill ? piece : 0))
            fill(&window, window.pieces[piece]);
        team_barrier();
    }
    check_pages(trial, &window);
}

static void run_trial(void **state)
{
    struct trial *trial = shared_alloc(sizeof *trial);
    *trial = *(struct trial *)*state;
    trial->window.ranks = NODES;
    team_run(NODES, be_rank, trial);
    shared_free(trial, sizeof *trial);
}

#define TRIAL(title, bytes_per_rank, ...) \
    { \
        .name = (title), .test_func = run_trial, \
        .initial_state = &(struct trial){ \
            .window.pieces = {{.bytes = (bytes_per_rank)}, {.bytes = (bytes_per_rank)}}, \
            __VA_ARGS__}, \
    }

static int run_trials(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL("small pieces lie with their owners", 10000, .node_at = on_owner),
        TRIAL("large pieces lie with their owners, in huge pages", 5 * MIB, .node_at = on_owner,
              .huge_bytes = 8 * MIB),
        TRIAL("huge pages can be turned off", 4 * MIB, .window.huge_pages = SHMWIN_HUGE_PAGES_FALSE,
              .node_at = on_owner),
        TRIAL("under OMP_PROC_BIND, pieces follow the first touch of one thread", 4 * MIB,
              .is_narrowed = true, .node_at = on_first_toucher, .huge_bytes = 8 * MIB),
        TRIAL("under OMP_PROC_BIND, pieces follow the first touch of each thread", 5 * MIB,
              .is_narrowed = true, .owners_fill = true, .node_at = on_owner, .huge_bytes = 8 * MIB),
        TRIAL("pieces follow first touch on request", 4 * MIB,
              .window.placement = SHMWIN_PLACEMENT_FIRST_TOUCH, .node_at = on_first_toucher,
              .huge_bytes = 8 * MIB),
        TRIAL("a run follows the first touch of one rank", 4 * MIB, .window.contiguous = true,
              .node_at = on_first_toucher, .huge_bytes = 8 * MIB),
        TRIAL("a run follows the first touch of each rank, by huge pages", 5 * MIB + 100,
              .window.contiguous = true, .owners_fill = true, .node_at = on_owner_by_huge_pages,
              .huge_bytes = 10 * MIB),
        TRIAL("a run without huge pages follows it to the page", 3 * MIB + 100,
              .window.contiguous = true, .window.huge_pages = SHMWIN_HUGE_PAGES_FALSE,
              .owners_fill = true, .node_at = on_owner),
        TRIAL("a local run lies with its owners to the page", 3 * MIB + 100,
              .window.contiguous = true, .window.placement = SHMWIN_PLACEMENT_LOCAL,
              .node_at = on_owner, .huge_bytes = 4 * MIB),
        TRIAL("interleaved pages alternate", 100000, .window.contiguous = true,
              .window.placement = SHMWIN_PLACEMENT_INTERLEAVE, .node_at = alternating_pages),
        TRIAL("interleaved huge pages alternate", 7 * MIB, .window.contiguous = true,
              .window.placement = SHMWIN_PLACEMENT_INTERLEAVE, .node_at = alternating_huge_pages,
              .huge_bytes = 14 * MIB),
        TRIAL("committed huge pages lie with their owners", 4 * MIB, .has_no_tmpfs = true,
              .window.contiguous = true, .window.huge_pages = SHMWIN_HUGE_PAGES_TRUE,
              .node_at = on_owner, .huge_bytes = 8 * MIB, .committed_bytes = 8 * MIB),
        TRIAL("committed huge pages alternate if interleaved", 7 * MIB, .has_no_tmpfs = true,
              .window.contiguous = true, .window.huge_pages = SHMWIN_HUGE_PAGES_TRUE,
              .window.placement = SHMWIN_PLACEMENT_INTERLEAVE, .node_at = alternating_huge_pages,
              .huge_bytes = 14 * MIB, .committed_bytes = 14 * MIB),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    if (getpid() != 1 || access("/proc/self", F_OK) == 0) {
        fputs("This is the first process of an emulated machine: use tests/numa/run.\n", stderr);
        return 2;
    }
    if (mount("proc", "/proc", "proc", 0, NULL) != 0 ||
        mount("sysfs", "/sys", "sysfs", 0, NULL) != 0)
        perror("mount");
    else if (run_trials() == 0)
        puts("All pages are where they belong.");
    fflush(NULL);
    return reboot(RB_POWER_OFF);
}
