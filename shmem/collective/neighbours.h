// The few ranks with which one rank exchanges messages in a collective.
//
// In the tree of sync/tree.h, the leader of a group is the parent of its other members' leaders.
// The top group has no parent: its leaders all read each other, which saves one trip up and down.
// Long messages go round a ring that visits the ranks in the order of the tree.
#pragma once

#include "shmem/sync/tree.h"

enum { SHMWIN_NO_RANK = -1 };

struct shmwin_neighbours {
    struct shmwin_subtree own; // that this rank leads
    int parent;                // SHMWIN_NO_RANK in the top group
    int child_count;
    bool is_flat; // the top group holds all ranks, so nobody has a parent
    struct shmwin_tree_group top;
    int previous, next; // on the ring

    struct shmwin_subtree *children; // in the order of their positions
    int *rank_at, *position_of;
};

// `localities` is as for shmwin_tree_find_path, and there are at least two ranks. Returns 0 or
// -ENOMEM; free them in any case.
int shmwin_neighbours_find(struct shmwin_neighbours *neighbours,
                           const struct shmwin_locality *localities, int ranks, int rank);
void shmwin_neighbours_free(struct shmwin_neighbours *neighbours);

// Whether `rank`, which is another one, may read what this rank posts.
bool shmwin_neighbours_include(const struct shmwin_neighbours *neighbours, int rank);
