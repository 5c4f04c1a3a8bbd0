// The queues with many origins, targets and threads, and with peers that look away.
#include "tests/core/queue/world.h"

#include <pthread.h>
#include <unistd.h>

#include "shmem/atomic/single.h"
#include "shmem/queue/inbox.h"
#include "shmem/sync/wait.h"

enum { THREADS = 3, ROUNDS = 150, COUNTERS = 2100 }; // the counters cross a granule's end

static void expect_added(struct world *world, int target, size_t index, uint64_t amount)
{
    __atomic_fetch_add(&world->expected[target][index], amount, __ATOMIC_RELAXED);
}

static void send_to_all(struct world *world)
{
    enum { LAPS = 4 };
    static uint64_t old[LAPS][WORLD_MOST_RANKS];
    if (world->rank != 0) {
        uint64_t rank = (uint64_t)world->rank;
        world->expected[0][rank] = rank;
        world->expected[rank][0] = LAPS * rank;
        usleep(20000); // so that all of rank 0's lanes are busy at first
        world_submit(world, 0, SHMWIN_PUT, rank, 1, &rank, NULL);
        return;
    }
    for (int lap = 0; lap < LAPS; lap++)
        for (int target = 1; target < world->size; target++)
            world_submit(world, target, SHMWIN_FETCH_UPDATE, 0, 1, &(uint64_t){(uint64_t)target},
                         &old[lap][target]);
    shmwin_queue_flush(&world->stripes, NULL, true);
    for (int lap = 0; lap < LAPS; lap++)
        for (int target = 1; target < world->size; target++)
            assert_int_equal(old[lap][target], lap * target);
}

static void lanes_turn_when_there_are_more_targets(void **state)
{
    _Static_assert(WORLD_MOST_RANKS - 1 > (int)SHMWIN_LANES, "some lanes must turn");
    world_run(state, WORLD_MOST_RANKS, send_to_all);
}

// Returns the old value of the first counter.
static uint64_t add_ones(struct world *world, int target, size_t count)
{
    uint64_t ones[COUNTERS], old[COUNTERS];
    for (size_t i = 0; i < count; i++) {
        ones[i] = 1;
        expect_added(world, target, i, 1);
    }
    if (target == world->rank) {
        struct shmwin_update update = {SHMWIN_SUM, SHMWIN_U64, &world->stripes,
                                       shmwin_stripes_bias(target)};
        if (count == 1)
            shmwin_update_one(&update, world->memory, ones, old);
        else
            shmwin_update_run(&update, world->memory, ones, old, count);
    } else {
        world_submit(world, target, SHMWIN_FETCH_UPDATE, 0, count, ones, old);
        shmwin_queue_flush(&world->stripes, &world->queues[target], true);
    }
    return old[0];
}

static void *count_everywhere(void *argument)
{
    struct world *world = argument;
    uint64_t least[WORLD_MOST_RANKS] = {0};
    for (int round = 0; round < ROUNDS; round++)
        for (int target = 0; target < world->size; target++) {
            uint64_t old = add_ones(world, target, round % 10 ? 1 : COUNTERS);
            assert_true(old >= least[target]);
            least[target] = old + 1;
        }
    return NULL;
}

static void count_in_threads(struct world *world)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_everywhere, world), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void updates_by_all_threads_of_all_ranks_add_up(void **state)
{
    world_run(state, 3, count_in_threads);
}

// Rank 0 goes on with CPU atomics of its own, and serves nobody, until rank 1 is through.
static void count_beside_a_busy_target(struct world *world)
{
    uint64_t *through = &world->expected[1][0];
    if (world->rank == 0) {
        while (!__atomic_load_n(through, __ATOMIC_ACQUIRE))
            add_ones(world, 0, 1);
        return;
    }
    for (int round = 0; round < 10 * ROUNDS; round++)
        add_ones(world, 0, 1);
    world->memory[0] = 1;
    __atomic_store_n(through, 1, __ATOMIC_RELEASE);
}

static void draining_excludes_the_targets_own_atomics(void **state)
{
    world_run(state, 2, count_beside_a_busy_target);
}

static void put_while_the_target_naps(struct world *world)
{
    if (world->rank == 0) {
        world->expected[1][0] = 7;
        world_submit(world, 1, SHMWIN_PUT, 0, 1, &(uint64_t){7}, NULL);
        team_barrier();
        return;
    }
    team_barrier();
    usleep(30000);
    assert_int_equal(world->memory[0], 0);
    assert_int_equal(shmwin_inbox_serve(), 1);
}

static void without_process_vm_only_the_target_writes(void **state)
{
    world_run(state, 2, put_while_the_target_naps);
}

// The target polls for long enough to drop the lane, so each message needs a new call.
static void put_between_idle_spells(struct world *world)
{
    enum { SPELLS = 3, POLLS = 100000 };
    world->expected[1][0] = SPELLS;
    for (uint64_t spell = 1; spell <= SPELLS; spell++) {
        if (world->rank == 0)
            world_submit(world, 1, SHMWIN_PUT, 0, 1, &spell, NULL);
        else
            for (struct shmwin_waiter waiter = {0}; world->memory[0] != spell;)
                shmwin_wait(&waiter, NULL);
        for (int poll = 0; poll < POLLS; poll++)
            shmwin_queue_progress();
        team_barrier();
    }
}

static void an_idle_lane_is_taken_up_again(void **state)
{
    world_run(state, 2, put_between_idle_spells);
}

static void put_and_only_make_progress(struct world *world)
{
    uint64_t *arrived = &world->expected[1][0];
    if (world->rank == 1) {
        while (!__atomic_load_n(&world->memory[0], __ATOMIC_RELAXED))
            usleep(100);
        __atomic_store_n(arrived, 1, __ATOMIC_RELEASE);
        return;
    }
    world_submit(world, 1, SHMWIN_PUT, 0, 1, &(uint64_t){1}, NULL);
    for (struct shmwin_waiter waiter = {0}; !__atomic_load_n(arrived, __ATOMIC_ACQUIRE);)
        shmwin_wait(&waiter, NULL);
}

static void the_origins_progress_drains_for_an_absent_target(void **state)
{
    world_run(state, 2, put_and_only_make_progress);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_PRESENCE(lanes_turn_when_there_are_more_targets),
        IN_EVERY_PRESENCE(updates_by_all_threads_of_all_ranks_add_up),
        WHEN(draining_excludes_the_targets_own_atomics, AWAY),
        WHEN(without_process_vm_only_the_target_writes, QUEUE_ONLY),
        WHEN(an_idle_lane_is_taken_up_again, QUEUE_ONLY),
        WHEN(the_origins_progress_drains_for_an_absent_target, AWAY),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
