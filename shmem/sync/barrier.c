#include "shmem/sync/barrier.h"

size_t shmwin_barrier_bytes(int ranks)
{
    return (size_t)ranks * sizeof(struct shmwin_barrier_node);
}

int shmwin_barrier_init(struct shmwin_barrier *barrier, void *shared,
                        const struct shmwin_locality *localities, int ranks, int rank)
{
    struct shmwin_tree_path path;
    int error = shmwin_tree_find_path(localities, ranks, rank, &path, NULL);
    *barrier = (struct shmwin_barrier){.nodes = shared, .depth = error ? 0 : path.depth};
    for (int level = 0; level < barrier->depth; level++)
        barrier->path[level] = (struct shmwin_barrier_step){path.groups[level].number,
                                                            (uint32_t)path.groups[level].count};
    return error;
}

// Every addition releases the adder's stores, and all that it acquired, to those who read the
// count.
static uint32_t add_one(struct shmwin_barrier_node *node)
{
    return atomic_fetch_add(&node->arrivals, 1) + 1;
}

static bool await_count(const struct shmwin_barrier *barrier, struct shmwin_barrier_node *node,
                        uint32_t count)
{
    struct shmwin_waiter waiter = {.cause = {SHMWIN_AWAITS_BARRIER, 0, barrier}};
    // Fast ranks may have arrived for the next episode already, and the counter wraps.
    while ((int32_t)(atomic_load_explicit(&node->arrivals, memory_order_acquire) - count) < 0) {
        if (waiter.is_abandoned)
            return false;
        shmwin_wait(&waiter, &node->bell);
    }
    return true;
}

// Returns the number of nodes, from the leaf up, that the caller must release; -1 if the wait was
// abandoned.
static int climb(const struct shmwin_barrier *barrier, uint32_t episode)
{
    int level = 0;
    for (; level < barrier->depth - 1; level++) {
        struct shmwin_barrier_node *node = &barrier->nodes[barrier->path[level].node];
        uint32_t released = episode * (barrier->path[level].fan_in + 1);
        if (add_one(node) != released - 1)
            return await_count(barrier, node, released) ? level : -1;
    }
    struct shmwin_barrier_node *root = &barrier->nodes[barrier->path[level].node];
    uint32_t complete = episode * barrier->path[level].fan_in;
    if (add_one(root) != complete)
        return await_count(barrier, root, complete) ? level : -1;
    shmwin_bell_ring(&root->bell);
    return level;
}

bool shmwin_barrier_pass(struct shmwin_barrier *barrier)
{
    if (barrier->depth == 0)
        return true;
    int level = climb(barrier, ++barrier->episodes);
    for (; level > 0; level--) {
        struct shmwin_barrier_node *node = &barrier->nodes[barrier->path[level - 1].node];
        add_one(node);
        shmwin_bell_ring(&node->bell);
    }
    return level == 0;
}
