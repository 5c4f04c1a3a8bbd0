#include "tests/core/remote/world.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "shmem/sync/wait.h"

enum { MEMORY_BYTES = WORLD_WORDS * sizeof(uint64_t) };

struct directory {
    enum presence presence;
    void (*work)(struct world *);
    void *guard_state;
    struct {
        struct shmwin_ticket ticket;
        uintptr_t base, guard;
    } ranks[WORLD_MOST_RANKS];
    _Atomic int finished;
    bool has_process_vm;
    uint64_t expected[WORLD_MOST_RANKS][WORLD_WORDS];
};

// Yama lets a process be read only by its ancestors, or by the family of one that it names.
static void admit_siblings(void)
{
    prctl(PR_SET_PTRACER, getppid());
}

static void probe_process_vm(int rank, int size, void *context)
{
    (void)size;
    static char byte;
    struct directory *directory = context;
    struct iovec both = {&byte, 1};
    admit_siblings();
    directory->ranks[rank].ticket.pid = getpid();
    team_barrier();
    if (rank == 0)
        directory->has_process_vm =
            process_vm_writev(directory->ranks[1].ticket.pid, &both, 1, &both, 1, 0) == 1;
    team_barrier();
}

static bool make_progress(void)
{
    return shmwin_remote_progress() > 0;
}

static void join(struct world *world, struct directory *directory)
{
    int rank = world->rank;
    admit_siblings();
    shmwin_wait_set_progress(make_progress, true);
    shmwin_guard_init(&world->guard, directory->guard_state, world->size, MEMORY_BYTES, rank);
    assert_int_equal(
        shmwin_office_open(directory->presence != QUEUE_ONLY, &directory->ranks[rank].ticket), 0);
    directory->ranks[rank].base = (uintptr_t)world->memory;
    directory->ranks[rank].guard = (uintptr_t)&world->guard;
    team_barrier();
    for (int peer = 0; peer < world->size; peer++) {
        struct shmwin_remote *remote = &world->remotes[peer];
        *remote = (struct shmwin_remote){.guard = &world->guard,
                                         .guard_there = directory->ranks[peer].guard,
                                         .key_bias = shmwin_guard_bias(peer)};
        world->bases[peer] = directory->ranks[peer].base;
        if (peer == rank)
            continue;
        struct shmwin_ticket office = directory->ranks[peer].ticket;
        int fd = shmwin_file_open(office);
        assert_int_equal(shmwin_office_link(office, fd), 0);
        close(fd);
        remote->link = shmwin_office_find(office.id);
    }
    team_barrier();
}

static void attend(struct directory *directory, int size)
{
    struct shmwin_waiter waiter = {0};
    while (directory->presence != AWAY && directory->finished < size) {
        if (directory->presence == PRESENT) {
            shmwin_wait(&waiter, NULL);
            continue;
        }
        usleep(200);
        for (int poll = 0; poll < 500; poll++)
            shmwin_remote_progress();
    }
}

static void live(int rank, int size, void *context)
{
    struct directory *directory = context;
    struct world world = {.rank = rank, .size = size, .expected = directory->expected};
    world.memory = calloc(1, MEMORY_BYTES);
    join(&world, directory);
    directory->work(&world);
    shmwin_remote_flush(&world.guard, NULL, false);
    directory->finished++;
    attend(directory, size);
    team_barrier();
    for (size_t i = 0; i < WORLD_WORDS; i++)
        if (world.memory[i] != world.expected[rank][i])
            fail_msg("word %zu of rank %d is %#lx, not %#lx", i, rank, world.memory[i],
                     world.expected[rank][i]);
    shmwin_remote_stop();
    free(world.memory);
}

void world_run(void **state, int size, void (*work)(struct world *))
{
    size_t guard_bytes = shmwin_guard_bytes(size, MEMORY_BYTES);
    struct directory *directory = shared_alloc(sizeof *directory);
    directory->presence = *(enum presence *)*state;
    directory->work = work;
    directory->guard_state = shared_alloc(guard_bytes);
    if (directory->presence == AWAY)
        team_run(2, probe_process_vm, directory);
    bool possible = directory->presence != AWAY || directory->has_process_vm;
    if (possible)
        team_run(size, live, directory);
    shared_free(directory->guard_state, guard_bytes);
    shared_free(directory, sizeof *directory);
    if (!possible)
        skip();
}

void world_submit(struct world *world, int target, enum shmwin_action action, size_t first,
                  size_t words, const uint64_t *operand, uint64_t *result)
{
    size_t bytes = words * sizeof(uint64_t);
    bool copies = action == SHMWIN_PUT || action == SHMWIN_GET;
    bool sums = action == SHMWIN_UPDATE || action == SHMWIN_FETCH_UPDATE;
    struct shmwin_cursor targets, operands, results;
    shmwin_cursor_run(&targets, world->bases[target] + first * sizeof(uint64_t), bytes);
    shmwin_cursor_run(&operands, (uintptr_t)operand, action == SHMWIN_SWAP ? 2 * bytes : bytes);
    shmwin_cursor_run(&results, (uintptr_t)result, bytes);
    struct shmwin_remote_job job = {.action = action,
                                    .op = sums ? SHMWIN_SUM : SHMWIN_REPLACE,
                                    .type = copies ? SHMWIN_U8 : SHMWIN_U64,
                                    .target = &targets,
                                    .operand = &operands,
                                    .result = &results,
                                    .bytes = bytes};
    shmwin_remote_submit(&world->remotes[target], &job);
}
