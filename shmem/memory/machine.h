// The node's caches and NUMA nodes, and where this process runs among them. They are read once per
// process, on first use. All functions are thread-safe and cannot fail.
#pragma once

#include "shmem/base.h"

struct shmwin_machine {
    size_t l1_bytes; // data caches, one instance of each; typical sizes where none is reported
    size_t l2_bytes;
    size_t last_cache_bytes;
    unsigned numa_nodes;    // those that have memory, at least 1
    bool has_memory_policy; // the process was given one, as by numactl
    size_t huge_page_bytes;
};

// Where a process is bound. A field is -1 if the binding spans several such parts.
struct shmwin_locality {
    int32_t package; // the lowest CPU of the package
    int32_t numa;    // Linux's number of the NUMA node
    int32_t cache;   // the lowest CPU that shares the last-level cache
};

// The CPUs that a process may run on.
struct shmwin_binding {
    int32_t first, last, count;
};

const struct shmwin_machine *shmwin_machine(void);

// The binding of all the caller's threads together, at the time of the first use.
struct shmwin_locality shmwin_locality(void);
struct shmwin_binding shmwin_binding(void);

// Bindings follow the topology, so of two that share a CPU, one contains the other.
static inline bool shmwin_bindings_meet(struct shmwin_binding a, struct shmwin_binding b)
{
    return (a.first <= b.first && b.last <= a.last) || (b.first <= a.first && a.last <= b.last);
}

bool shmwin_is_under_valgrind(void);
