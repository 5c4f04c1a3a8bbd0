// A combining barrier with one node for each group of tree.h.
//
// Every node is a counter that only grows, so zeroed state is valid and nothing is ever reset. The
// last to arrive at a node goes on to its parent, and on the way back adds one more to release the
// others. At the root, the last arrival itself is the release.
#pragma once

#include "shmem/sync/tree.h"
#include "shmem/sync/wait.h"

struct shmwin_barrier_node {
    alignas(SHMWIN_LINE) _Atomic uint32_t arrivals;
    struct shmwin_bell bell;
};

struct shmwin_barrier_step {
    uint32_t node, fan_in;
};

// One rank's way from its leaf to the root.
struct shmwin_barrier {
    struct shmwin_barrier_node *nodes;
    uint32_t episodes;
    int depth;
    struct shmwin_barrier_step path[SHMWIN_TREE_DEPTH];
};

size_t shmwin_barrier_bytes(int ranks);

// All ranks give the same `localities`. Returns 0 or -ENOMEM.
int shmwin_barrier_init(struct shmwin_barrier *barrier, void *shared,
                        const struct shmwin_locality *localities, int ranks, int rank);

// Releases the caller's stores and acquires everyone else's. False if the wait was abandoned (see
// wait.h); the barrier is then of no more use.
bool shmwin_barrier_pass(struct shmwin_barrier *barrier);
