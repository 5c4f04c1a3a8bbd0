#include "shmem/collective/neighbours.h"

#include <errno.h>
#include <stdlib.h>

// A rank leads every group of its path up to the first one in which it is not the first member.
static void follow_path(struct shmwin_neighbours *neighbours, const struct shmwin_tree_path *path)
{
    int level = 0;
    for (; level < path->depth - 1 && path->groups[level].own == 0; level++)
        for (int i = 1; i < path->groups[level].count; i++)
            neighbours->children[neighbours->child_count++] = path->groups[level].members[i];
    const struct shmwin_tree_group *group = &path->groups[level];
    neighbours->own = group->members[group->own];
    neighbours->parent = level < path->depth - 1 ? group->members[0].leader : SHMWIN_NO_RANK;
    neighbours->top = path->groups[path->depth - 1];
}

int shmwin_neighbours_find(struct shmwin_neighbours *neighbours,
                           const struct shmwin_locality *localities, int ranks, int rank)
{
    struct shmwin_tree_path path;
    *neighbours = (struct shmwin_neighbours){.rank_at = malloc(2 * (size_t)ranks * sizeof(int))};
    if (!neighbours->rank_at ||
        shmwin_tree_find_path(localities, ranks, rank, &path, neighbours->rank_at))
        return -ENOMEM;
    neighbours->children =
        malloc((size_t)path.depth * SHMWIN_TREE_FAN_IN * sizeof *neighbours->children);
    if (!neighbours->children)
        return -ENOMEM;
    neighbours->position_of = neighbours->rank_at + ranks;
    for (int position = 0; position < ranks; position++)
        neighbours->position_of[neighbours->rank_at[position]] = position;

    follow_path(neighbours, &path);
    neighbours->is_flat = neighbours->top.count == ranks;
    neighbours->previous = neighbours->rank_at[(neighbours->own.first + ranks - 1) % ranks];
    neighbours->next = neighbours->rank_at[(neighbours->own.first + 1) % ranks];
    return 0;
}

void shmwin_neighbours_free(struct shmwin_neighbours *neighbours)
{
    free(neighbours->children);
    free(neighbours->rank_at);
}

bool shmwin_neighbours_include(const struct shmwin_neighbours *neighbours, int rank)
{
    bool found = rank == neighbours->parent || rank == neighbours->next;
    for (int i = 0; i < neighbours->child_count; i++)
        found |= rank == neighbours->children[i].leader;
    for (int i = 0; neighbours->parent == SHMWIN_NO_RANK && i < neighbours->top.count; i++)
        found |= rank == neighbours->top.members[i].leader;
    return found;
}
