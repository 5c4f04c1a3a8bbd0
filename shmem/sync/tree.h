// A tree over the ranks of a node that follows its caches, NUMA nodes and packages.
//
// The ranks are sorted by where they run, so that every subtree is a range of positions in that
// order. Up to SHMWIN_TREE_FAN_IN subtrees form a group, which is a subtree of the next level.
#pragma once

#include "shmem/memory/machine.h"

enum {
    SHMWIN_TREE_FAN_IN = 8,
    SHMWIN_TREE_DEPTH = 16, // 11 levels join any number of ranks; each tier may add one
};

struct shmwin_subtree {
    int leader; // the rank at its first position
    int first, ranks;
};

struct shmwin_tree_group {
    uint32_t number; // among all groups of the tree, of which there are fewer than ranks
    int count, own;  // `members[own]` holds the caller
    struct shmwin_subtree members[SHMWIN_TREE_FAN_IN];
};

// The groups that hold one rank, from the bottom to the top.
struct shmwin_tree_path {
    int depth;
    struct shmwin_tree_group groups[SHMWIN_TREE_DEPTH];
};

static inline bool shmwin_subtree_holds(struct shmwin_subtree subtree, int position)
{
    return (unsigned)(position - subtree.first) < (unsigned)subtree.ranks;
}

// All ranks give the same `localities`; NULL keeps the ranks in their own order. `order`, unless it
// is NULL, receives the rank at each position. Returns 0 or -ENOMEM.
int shmwin_tree_find_path(const struct shmwin_locality *localities, int ranks, int rank,
                          struct shmwin_tree_path *path, int *order);
