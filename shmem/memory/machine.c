#include "shmem/memory/machine.h"

#include <hwloc.h>
#include <numaif.h>
#include <pthread.h>

#include "shmem/memory/collapse.h"
#include "shmem/memory/layout.h"

static pthread_once_t probed = PTHREAD_ONCE_INIT;

// The initial values stay where the machine does not tell.
static struct shmwin_machine machine = {.l1_bytes = 32 << 10,
                                        .l2_bytes = 1 << 20,
                                        .last_cache_bytes = 16 << 20,
                                        .last_cache_cores = 1,
                                        .numa_nodes = 1};
static struct shmwin_locality locality = {.package = -1, .numa = -1, .cache = -1};
static struct shmwin_binding cpus;

// Returns the type of the last level.
static hwloc_obj_type_t read_caches(hwloc_topology_t topology, hwloc_const_cpuset_t binding)
{
    hwloc_obj_type_t last = HWLOC_OBJ_L3CACHE;
    hwloc_obj_t part =
        hwloc_get_next_obj_covering_cpuset_by_type(topology, binding, HWLOC_OBJ_PU, NULL);
    for (; part; part = part->parent) {
        if (!hwloc_obj_type_is_dcache(part->type) || part->attr->cache.size == 0)
            continue;
        if (part->type == HWLOC_OBJ_L1CACHE)
            machine.l1_bytes = part->attr->cache.size;
        if (part->type == HWLOC_OBJ_L2CACHE)
            machine.l2_bytes = part->attr->cache.size;
        int cores = hwloc_get_nbobjs_inside_cpuset_by_type(topology, part->cpuset, HWLOC_OBJ_CORE);
        machine.last_cache_bytes = part->attr->cache.size;
        machine.last_cache_cores = cores > 0 ? (unsigned)cores : 1;
        last = part->type;
    }
    return last;
}

// The first part of this type that holds the whole binding, unless another holds only some of it.
// Several NUMA nodes may serve the same cores; hwloc lists the nearest, ordinary memory first.
static hwloc_obj_t sole_part(hwloc_topology_t topology, hwloc_const_cpuset_t binding,
                             hwloc_obj_type_t type)
{
    hwloc_obj_t first = NULL;
    hwloc_obj_t part = NULL;
    while ((part = hwloc_get_next_obj_covering_cpuset_by_type(topology, binding, type, part))) {
        if (!hwloc_bitmap_isincluded(binding, part->cpuset))
            return NULL;
        first = first ? first : part;
    }
    return first;
}

static void read_topology(hwloc_topology_t topology, hwloc_const_cpuset_t binding)
{
    hwloc_obj_t cache = sole_part(topology, binding, read_caches(topology, binding));
    hwloc_obj_t package = sole_part(topology, binding, HWLOC_OBJ_PACKAGE);
    hwloc_obj_t node = sole_part(topology, binding, HWLOC_OBJ_NUMANODE);
    locality.package = package ? (int32_t)package->logical_index : -1;
    locality.numa = node ? (int32_t)node->os_index : -1;
    locality.cache = cache ? (int32_t)cache->logical_index : -1;
    cpus = (struct shmwin_binding){hwloc_bitmap_first(binding), hwloc_bitmap_last(binding),
                                   hwloc_bitmap_weight(binding)};
    machine.numa_nodes = (unsigned)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
}

static void probe_topology(void)
{
    hwloc_topology_t topology = NULL;
    // Calls go to the hwloc that the process loaded first, and another major one has other structs.
    if (hwloc_get_api_version() >> 16 != HWLOC_API_VERSION >> 16 ||
        hwloc_topology_init(&topology) != 0)
        return;
    // Before 2.5 hwloc refuses this, and moves the caller to every CPU in turn and back.
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    if (binding && hwloc_topology_load(topology) == 0) {
        if (hwloc_get_cpubind(topology, binding, HWLOC_CPUBIND_PROCESS) != 0)
            hwloc_bitmap_fill(binding);
        hwloc_bitmap_and(binding, binding, hwloc_topology_get_topology_cpuset(topology));
        read_topology(topology, binding);
    }
    hwloc_bitmap_free(binding);
    hwloc_topology_destroy(topology);
}

static void probe(void)
{
    probe_topology();
    int policy = MPOL_DEFAULT;
    get_mempolicy(&policy, NULL, 0, NULL, 0);
    machine.has_memory_policy = policy != MPOL_DEFAULT && policy != MPOL_LOCAL;
    machine.huge_page_bytes = shmwin_huge_page_size();
    machine.can_collapse = shmwin_collapse_is_offered();
}

const struct shmwin_machine *shmwin_machine(void)
{
    pthread_once(&probed, probe);
    return &machine;
}

struct shmwin_locality shmwin_locality(void)
{
    pthread_once(&probed, probe);
    return locality;
}

struct shmwin_binding shmwin_binding(void)
{
    pthread_once(&probed, probe);
    return cpus;
}
