#include "tests/core/queue/world.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "shmem/sync/wait.h"

enum { MEMORY_BYTES = WORLD_WORDS * sizeof(uint64_t) };

struct directory {
    enum presence presence;
    void (*work)(struct world *);
    void *stripes_state;
    struct {
        struct shmwin_handle handle;
        uintptr_t base, stripes;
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
    directory->ranks[rank].handle.pid = getpid();
    team_barrier();
    if (rank == 0)
        directory->has_process_vm =
            process_vm_writev(directory->ranks[1].handle.pid, &both, 1, &both, 1, 0) == 1;
    team_barrier();
}

static bool make_progress(void)
{
    return shmwin_queue_progress() > 0;
}

static void join(struct world *world, struct directory *directory)
{
    int rank = world->rank;
    admit_siblings();
    shmwin_wait_set_progress(make_progress, true);
    shmwin_stripes_init(&world->stripes, directory->stripes_state, world->size, MEMORY_BYTES, rank);
    assert_int_equal(
        shmwin_endpoint_open(directory->presence != QUEUE_ONLY, &directory->ranks[rank].handle), 0);
    directory->ranks[rank].base = (uintptr_t)world->memory;
    directory->ranks[rank].stripes = (uintptr_t)&world->stripes;
    team_barrier();
    for (int peer = 0; peer < world->size; peer++) {
        struct shmwin_queue *queue = &world->queues[peer];
        *queue = (struct shmwin_queue){.stripes = &world->stripes,
                                       .stripes_there = directory->ranks[peer].stripes,
                                       .key_bias = shmwin_stripes_bias(peer)};
        world->bases[peer] = directory->ranks[peer].base;
        if (peer == rank)
            continue;
        struct shmwin_handle endpoint = directory->ranks[peer].handle;
        int fd = shmwin_file_open(endpoint);
        assert_int_equal(shmwin_endpoint_connect(endpoint, fd), 0);
        close(fd);
        queue->connection = shmwin_endpoint_find(endpoint.id);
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
            shmwin_queue_progress();
    }
}

static void live(int rank, int size, void *context)
{
    struct directory *directory = context;
    struct world world = {.rank = rank, .size = size, .expected = directory->expected};
    world.memory = calloc(1, MEMORY_BYTES);
    join(&world, directory);
    directory->work(&world);
    shmwin_queue_flush(&world.stripes, NULL, false);
    directory->finished++;
    attend(directory, size);
    team_barrier();
    for (size_t i = 0; i < WORLD_WORDS; i++)
        if (world.memory[i] != world.expected[rank][i])
            fail_msg("word %zu of rank %d is %#lx, not %#lx", i, rank, world.memory[i],
                     world.expected[rank][i]);
    shmwin_queue_stop();
    free(world.memory);
}

void world_run(void **state, int size, void (*work)(struct world *))
{
    size_t stripes_bytes = shmwin_stripes_bytes(size, MEMORY_BYTES);
    struct directory *directory = shared_alloc(sizeof *directory);
    directory->presence = *(enum presence *)*state;
    directory->work = work;
    directory->stripes_state = shared_alloc(stripes_bytes);
    if (directory->presence == AWAY)
        team_run(2, probe_process_vm, directory);
    bool possible = directory->presence != AWAY || directory->has_process_vm;
    if (possible)
        team_run(size, live, directory);
    shared_free(directory->stripes_state, stripes_bytes);
    shared_free(directory, sizeof *directory);
    if (!possible)
        skip_because("process_vm_* is not allowed");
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
    struct shmwin_queue_work work = {.action = action,
                                     .op = sums ? SHMWIN_SUM : SHMWIN_REPLACE,
                                     .type = copies ? SHMWIN_U8 : SHMWIN_U64,
                                     .target = &targets,
                                     .operand = &operands,
                                     .result = &results,
                                     .bytes = bytes};
    shmwin_queue_submit(&world->queues[target], &work);
}
