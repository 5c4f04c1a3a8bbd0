// Stands in for libnuma's answers: each rank runs on the NUMA node of its number, and all pages lie
// on node 1.
#include <numa.h>
#include <numaif.h>
#include <stdlib.h>

int numa_node_of_cpu(int cpu)
{
    const char *rank = getenv("PMIX_RANK");
    (void)cpu;
    return rank && *rank == '1';
}

long move_pages(int pid, unsigned long count, void **pages, const int *nodes, int *status,
                int flags)
{
    (void)pid, (void)pages, (void)nodes, (void)flags;
    for (unsigned long i = 0; i < count; i++)
        status[i] = 1;
    return 0;
}
