#include "shmem/sync/barrier.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { TIERS = 3 };

// A rank, or a finished subtree.
struct member {
    int position[TIERS]; // package, NUMA node, cache
    int first_rank;
    bool holds_caller;
};

struct tree {
    struct member *members;
    size_t count;
    uint32_t nodes;
    struct shmwin_barrier *barrier;
};

size_t shmwin_barrier_bytes(int ranks)
{
    return (size_t)ranks * sizeof(struct shmwin_barrier_node);
}

static int by_position(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    for (int tier = 0; tier < TIERS; tier++)
        if (a->position[tier] != b->position[tier])
            return a->position[tier] < b->position[tier] ? -1 : 1;
    return a->first_rank - b->first_rank;
}

static size_t count_neighbours(const struct tree *tree, size_t first, size_t tiers)
{
    const struct member *members = tree->members;
    size_t end = first + 1;
    while (end < tree->count &&
           !memcmp(members[end].position, members[first].position, tiers * sizeof(int)))
        end++;
    return end - first;
}

static struct member join(struct tree *tree, const struct member *members, size_t count)
{
    struct member joined = members[0];
    if (count == 1)
        return joined;
    for (size_t i = 1; i < count; i++)
        joined.holds_caller |= members[i].holds_caller;
    if (joined.holds_caller)
        tree->barrier->path[tree->barrier->depth++] =
            (struct shmwin_barrier_step){.node = tree->nodes, .fan_in = (uint32_t)count};
    tree->nodes++;
    return joined;
}

// Adds one level over members that agree in their first `tiers` positions. False if there were
// none.
static bool add_level(struct tree *tree, size_t tiers)
{
    size_t next = 0, kept = 0;
    while (next < tree->count) {
        size_t left = count_neighbours(tree, next, tiers);
        for (size_t groups = (left - 1) / SHMWIN_BARRIER_FAN_IN + 1; groups > 0; groups--) {
            size_t size = left / groups;
            tree->members[kept++] = join(tree, &tree->members[next], size);
            next += size;
            left -= size;
        }
    }
    bool joined_any = kept < tree->count;
    tree->count = kept;
    return joined_any;
}

int shmwin_barrier_init(struct shmwin_barrier *barrier, void *shared,
                        const struct shmwin_locality *localities, int ranks, int rank)
{
    *barrier = (struct shmwin_barrier){.nodes = shared};
    struct tree tree = {.count = (size_t)ranks, .barrier = barrier};
    tree.members = malloc(tree.count * sizeof *tree.members);
    if (!tree.members)
        return -ENOMEM;
    for (int i = 0; i < ranks; i++)
        tree.members[i] = (struct member){
            .position = {localities[i].package, localities[i].numa, localities[i].cache},
            .first_rank = i,
            .holds_caller = i == rank,
        };
    qsort(tree.members, tree.count, sizeof *tree.members, by_position);
    for (size_t tiers = TIERS; tree.count > 1;)
        if (!add_level(&tree, tiers))
            tiers--;
    free(tree.members);
    return 0;
}

// Every addition releases the adder's stores, and all that it acquired, to those who read the
// count.
static uint32_t add_one(struct shmwin_barrier_node *node)
{
    return atomic_fetch_add(&node->arrivals, 1) + 1;
}

static void await_count(const struct shmwin_barrier *barrier, struct shmwin_barrier_node *node,
                        uint32_t count)
{
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_BARRIER, 0, barrier}};
    // Fast ranks may have arrived for the next episode already, and the counter wraps.
    while ((int32_t)(atomic_load_explicit(&node->arrivals, memory_order_acquire) - count) < 0)
        shmwin_wait(&waiter, &node->bell);
}

// Returns the number of nodes, from the leaf up, that the caller must release.
static int climb(const struct shmwin_barrier *barrier, uint32_t episode)
{
    int level = 0;
    for (; level < barrier->depth - 1; level++) {
        struct shmwin_barrier_node *node = &barrier->nodes[barrier->path[level].node];
        uint32_t released = episode * (barrier->path[level].fan_in + 1);
        if (add_one(node) != released - 1) {
            await_count(barrier, node, released);
            return level;
        }
    }
    struct shmwin_barrier_node *root = &barrier->nodes[barrier->path[level].node];
    uint32_t complete = episode * barrier->path[level].fan_in;
    if (add_one(root) == complete)
        shmwin_bell_ring(&root->bell);
    else
        await_count(barrier, root, complete);
    return level;
}

void shmwin_barrier_pass(struct shmwin_barrier *barrier)
{
    if (barrier->depth == 0)
        return;
    for (int level = climb(barrier, ++barrier->episodes); level > 0; level--) {
        struct shmwin_barrier_node *node = &barrier->nodes[barrier->path[level - 1].node];
        add_one(node);
        shmwin_bell_ring(&node->bell);
    }
}
