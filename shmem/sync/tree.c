#include "shmem/sync/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { TIERS = 3 };

// A rank, or a finished subtree.
struct member {
    int location[TIERS]; // package, NUMA node, cache
    struct shmwin_subtree subtree;
};

struct builder {
    struct member *members;
    size_t count;
    uint32_t groups;
    int own_position;
    struct shmwin_tree_path *path;
};

static int by_location(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    for (int tier = 0; tier < TIERS; tier++)
        if (a->location[tier] != b->location[tier])
            return a->location[tier] < b->location[tier] ? -1 : 1;
    return a->subtree.leader - b->subtree.leader;
}

static size_t count_neighbours(const struct builder *builder, size_t first, size_t tiers)
{
    const struct member *members = builder->members;
    size_t end = first + 1;
    while (end < builder->count &&
           !memcmp(members[end].location, members[first].location, tiers * sizeof(int)))
        end++;
    return end - first;
}

static void add_to_path(struct builder *builder, const struct member *members, size_t count)
{
    struct shmwin_tree_group *group = &builder->path->groups[builder->path->depth++];
    group->number = builder->groups;
    group->count = (int)count;
    for (int i = 0; i < group->count; i++) {
        group->members[i] = members[i].subtree;
        if (shmwin_subtree_holds(members[i].subtree, builder->own_position))
            group->own = i;
    }
}

static struct member join(struct builder *builder, const struct member *members, size_t count)
{
    struct member joined = members[0];
    if (count == 1)
        return joined;
    for (size_t i = 1; i < count; i++)
        joined.subtree.ranks += members[i].subtree.ranks;
    if (shmwin_subtree_holds(joined.subtree, builder->own_position))
        add_to_path(builder, members, count);
    builder->groups++;
    return joined;
}

// Adds one level over members whose locations agree in the first `tiers`. False if there were none.
static bool add_level(struct builder *builder, size_t tiers)
{
    size_t next = 0, kept = 0;
    while (next < builder->count) {
        size_t left = count_neighbours(builder, next, tiers);
        for (size_t groups = (left - 1) / SHMWIN_TREE_FAN_IN + 1; groups > 0; groups--) {
            size_t size = left / groups;
            builder->members[kept++] = join(builder, &builder->members[next], size);
            next += size;
            left -= size;
        }
    }
    bool joined_any = kept < builder->count;
    builder->count = kept;
    return joined_any;
}

int shmwin_tree_find_path(const struct shmwin_locality *localities, int ranks, int rank,
                          struct shmwin_tree_path *path, int *order)
{
    struct member *members = malloc((size_t)ranks * sizeof *members);
    if (!members)
        return -ENOMEM;
    for (int i = 0; i < ranks; i++) {
        struct shmwin_locality at = localities ? localities[i] : (struct shmwin_locality){0};
        members[i] = (struct member){{at.package, at.numa, at.cache}, {.leader = i, .ranks = 1}};
    }
    qsort(members, (size_t)ranks, sizeof *members, by_location);

    struct builder builder = {.members = members, .count = (size_t)ranks, .path = path};
    for (int position = 0; position < ranks; position++) {
        members[position].subtree.first = position;
        if (members[position].subtree.leader == rank)
            builder.own_position = position;
        if (order)
            order[position] = members[position].subtree.leader;
    }
    path->depth = 0;
    for (size_t tiers = TIERS; builder.count > 1;)
        if (!add_level(&builder, tiers))
            tiers--;
    free(members);
    return 0;
}
