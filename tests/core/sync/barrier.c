// The barrier: that it holds, and the shape of its tree.
#include "tests/core/sync/crew.h"

#include <string.h>

#include "shmem/sync/barrier.h"

enum { MOST_RANKS = 1024, EPISODES = 60 };

struct machine {
    int ranks, per_cache, per_numa, per_package;
};

static struct shmwin_locality localities[MOST_RANKS];
static struct shmwin_barrier barriers[MOST_RANKS];

// Neighbouring ranks sit far apart, as after `--map-by socket`.
static void bind_ranks(struct machine machine)
{
    for (int rank = 0; rank < machine.ranks; rank++) {
        int core = rank * 101 % machine.ranks;
        localities[rank] = (struct shmwin_locality){
            core / machine.per_package, core / machine.per_numa, core / machine.per_cache};
    }
}

static void plan_all(int ranks, void *shared)
{
    for (int rank = 0; rank < ranks; rank++)
        assert_int_equal(shmwin_barrier_init(&barriers[rank], shared, localities, ranks, rank), 0);
}

// Two rows, since a fast rank writes for the next episode while a slow one still reads.
struct board {
    int written[2][MOST_RANKS];
};

static void write_pass_read(int rank, int size, void *context)
{
    struct board *board = context;
    for (int episode = 1; episode <= EPISODES; episode++) {
        board->written[episode % 2][rank] = episode;
        shmwin_barrier_pass(&barriers[rank]);
        for (int other = 0; other < size; other++)
            assert_int_equal(board->written[episode % 2][other], episode);
    }
}

// Gives every node the count that it has after `episodes`.
static void fast_forward(int ranks, uint32_t episodes)
{
    for (struct shmwin_barrier *barrier = barriers; barrier < barriers + ranks; barrier++) {
        barrier->episodes = episodes;
        for (int level = 0; level < barrier->depth; level++) {
            struct shmwin_barrier_step step = barrier->path[level];
            bool is_root = level == barrier->depth - 1;
            barrier->nodes[step.node].arrivals = episodes * (step.fan_in + !is_root);
        }
    }
}

static void run_episodes(void **state, struct machine machine, uint32_t first)
{
    void *shared = shared_alloc(shmwin_barrier_bytes(machine.ranks));
    struct board *board = shared_alloc(sizeof *board);
    bind_ranks(machine);
    plan_all(machine.ranks, shared);
    fast_forward(machine.ranks, first);
    crew_run(state, machine.ranks, write_pass_read, board);
    shared_free(board, sizeof *board);
    shared_free(shared, shmwin_barrier_bytes(machine.ranks));
}

static void nobody_passes_before_all_have_arrived(void **state)
{
    static const struct machine machines[] = {
        {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 1, 1, 1}, {9, 9, 9, 9}, {19, 2, 4, 8}};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(machines); i++)
        run_episodes(state, machines[i], 0);
}

static void counters_may_wrap(void **state)
{
    // The leaves count 3 and the root 2 an episode, so these reach each sign change and wrap.
    static const uint32_t turns[] = {INT32_MAX / 3, INT32_MAX / 2, UINT32_MAX / 3, UINT32_MAX / 2,
                                     UINT32_MAX};
    for (size_t i = 0; i < SHMWIN_COUNT_OF(turns); i++)
        run_episodes(state, (struct machine){4, 2, 4, 4}, turns[i] - EPISODES / 2);
}

// Every node must have just as many children as its members expect, and all paths one root.
static void expect_one_tree(int ranks, int most_depth)
{
    uint32_t children[MOST_RANKS] = {0};
    bool has_parent[MOST_RANKS] = {0};
    for (const struct shmwin_barrier *barrier = barriers; barrier < barriers + ranks; barrier++) {
        assert_in_range(barrier->depth, 1, most_depth);
        assert_int_equal(barrier->path[barrier->depth - 1].node,
                         barriers[0].path[barriers[0].depth - 1].node);
        for (int level = 0; level < barrier->depth; level++) {
            uint32_t node = barrier->path[level].node;
            assert_true((node + 1) * sizeof *barrier->nodes <= shmwin_barrier_bytes(ranks));
            children[node] += level == 0 || !has_parent[barrier->path[level - 1].node];
            if (level)
                has_parent[barrier->path[level - 1].node] = true;
        }
    }
    for (const struct shmwin_barrier *barrier = barriers; barrier < barriers + ranks; barrier++)
        for (int level = 0; level < barrier->depth; level++) {
            assert_in_range(barrier->path[level].fan_in, 2, SHMWIN_TREE_FAN_IN);
            assert_int_equal(barrier->path[level].fan_in, children[barrier->path[level].node]);
        }
}

// The level of `rank`'s path at which `other` joins it.
static int meeting_level(int rank, int other)
{
    const struct shmwin_barrier *mine = &barriers[rank], *theirs = &barriers[other];
    int level = mine->depth - 1;
    for (int their_level = theirs->depth - 1;
         level > 0 && their_level > 0 &&
         mine->path[level - 1].node == theirs->path[their_level - 1].node;
         their_level--)
        level--;
    return level;
}

static int distance(struct shmwin_locality a, struct shmwin_locality b)
{
    return a.package != b.package ? 3 : a.numa != b.numa ? 2 : a.cache != b.cache;
}

static void expect_near_ranks_meet_first(int ranks)
{
    for (int rank = 0; rank < ranks; rank++) {
        int distance_at[SHMWIN_TREE_DEPTH];
        memset(distance_at, -1, sizeof distance_at);
        for (int other = 0; other < ranks; other++) {
            if (other == rank)
                continue;
            int *known = &distance_at[meeting_level(rank, other)];
            assert_true(*known < 0 || *known == distance(localities[rank], localities[other]));
            *known = distance(localities[rank], localities[other]);
        }
        for (int level = 1; level < barriers[rank].depth; level++)
            assert_true(distance_at[level - 1] <= distance_at[level]);
    }
}

static void the_tree_follows_the_machine(void **state)
{
    (void)state;
    static const struct {
        struct machine machine;
        int depth;
    } cases[] = {
        {{192, 8, 24, 96}, 4},  // 2 sockets of 96 cores, with 12 caches and 4 nodes each
        {{192, 96, 96, 96}, 4}, // the same with one cache a socket
        {{256, 8, 32, 128}, 4}, {{100, 6, 12, 48}, 4}, {{64, 1, 64, 64}, 2},
    };
    for (size_t i = 0; i < SHMWIN_COUNT_OF(cases); i++) {
        bind_ranks(cases[i].machine);
        plan_all(cases[i].machine.ranks, NULL);
        expect_one_tree(cases[i].machine.ranks, cases[i].depth);
        expect_near_ranks_meet_first(cases[i].machine.ranks);
    }
}

static void unbound_ranks_get_a_tree_of_logarithmic_depth(void **state)
{
    (void)state;
    memset(localities, -1, sizeof localities);
    for (int depth = 1, full = SHMWIN_TREE_FAN_IN; full < MOST_RANKS;
         depth++, full *= SHMWIN_TREE_FAN_IN)
        for (int ranks = full - 1; ranks <= full + 1; ranks++) {
            plan_all(ranks, NULL);
            expect_one_tree(ranks, depth + (ranks > full));
        }
}

static void any_localities_give_one_tree(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (int ranks = 2; ranks < 80; ranks++) {
        for (int rank = 0; rank < ranks; rank++)
            localities[rank] = (struct shmwin_locality){(int32_t)rng_below(&rng, 3) - 1,
                                                        (int32_t)rng_below(&rng, 3) - 1,
                                                        (int32_t)rng_below(&rng, 4) - 1};
        plan_all(ranks, NULL);
        expect_one_tree(ranks, 5);
        expect_near_ranks_meet_first(ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(nobody_passes_before_all_have_arrived),
        BOTH_WAYS(counters_may_wrap),
        cmocka_unit_test(the_tree_follows_the_machine),
        cmocka_unit_test(unbound_ranks_get_a_tree_of_logarithmic_depth),
        cmocka_unit_test(any_localities_give_one_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
