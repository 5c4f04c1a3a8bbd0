#include "shmem/memory/policy.h"

#include <numaif.h>
#include <sys/mman.h>

enum { MOST_NODES = 1024, WORD_BITS = 64 };

struct nodes {
    unsigned long words[MOST_NODES / WORD_BITS];
};

// mbind would split the mapping in three, and a process may have only so many. So the policy goes
// to the file through a second mapping of the pages, which mremap makes when the old size is 0.
static void set_policy(void *pages, size_t bytes, int mode, const struct nodes *nodes)
{
    void *alias = mremap(pages, 0, bytes, MREMAP_MAYMOVE);
    if (alias == MAP_FAILED)
        return;
    mbind(alias, bytes, mode, nodes->words, MOST_NODES + 1, 0);
    munmap(alias, bytes);
}

void shmwin_prefer_node(void *pages, size_t bytes, unsigned node)
{
    if (node >= MOST_NODES)
        return;
    struct nodes nodes = {0};
    nodes.words[node / WORD_BITS] = 1UL << node % WORD_BITS;
    set_policy(pages, bytes, MPOL_PREFERRED, &nodes);
}

// Returns their number, which is 0 if Linux does not tell.
static size_t find_allowed(struct nodes *nodes)
{
    *nodes = (struct nodes){0};
    get_mempolicy(NULL, nodes->words, MOST_NODES + 1, NULL, MPOL_F_MEMS_ALLOWED);
    size_t count = 0;
    for (size_t i = 0; i < SHMWIN_COUNT_OF(nodes->words); i++)
        count += (size_t)__builtin_popcountl(nodes->words[i]);
    return count;
}

size_t shmwin_interleave_nodes(void *pages, size_t bytes)
{
    struct nodes nodes;
    size_t count = find_allowed(&nodes);
    if (count)
        set_policy(pages, bytes, MPOL_INTERLEAVE, &nodes);
    return shmwin_max(count, 1);
}

void shmwin_interleave_private(void *pages, size_t bytes, bool is_on)
{
    struct nodes nodes;
    if (!is_on)
        mbind(pages, bytes, MPOL_DEFAULT, NULL, 0, 0);
    else if (find_allowed(&nodes))
        mbind(pages, bytes, MPOL_INTERLEAVE, nodes.words, MOST_NODES + 1, 0);
}
