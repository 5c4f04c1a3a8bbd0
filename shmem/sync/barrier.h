// A combining-tree barrier that follows the caches, NUMA nodes and packages of its ranks.
//
// Every node is a counter that only grows, so zeroed state is valid and nothing is ever reset. The
// last to arrive at a node goes on to its parent, and on the way back adds one more to release the
// others. At the root, the last arrival itself is the release.
#pragma once

#include "shmem/memory/machine.h"
#include "shmem/sync/wait.h"

#define SHMWIN_BARRIER_FAN_IN 8
#define SHMWIN_BARRIER_DEPTH 16 // 11 levels join any number of ranks; each tier may add one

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
    struct shmwin_barrier_step path[SHMWIN_BARRIER_DEPTH];
};

size_t shmwin_barrier_bytes(int ranks);

// All ranks give the same `localities`. Returns 0 or -ENOMEM.
int shmwin_barrier_init(struct shmwin_barrier *barrier, void *shared,
                        const struct shmwin_locality *localities, int ranks, int rank);

// Releases the caller's stores and acquires everyone else's.
void shmwin_barrier_pass(struct shmwin_barrier *barrier);
