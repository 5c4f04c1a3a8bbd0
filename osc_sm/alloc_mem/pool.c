// Serves MPI_Alloc_mem from the shareable pool. It lies idle unless the osc plug-in starts it, so
// Open MPI's transports, which pick their pools earlier, never get it.
#include "shmem/share/pool.h"
#include "osc_sm/alloc_mem/demand.h"
#include "osc_sm/alloc_mem/free.h"
#include "osc_sm/runtime/host/mpool.h"

static bool is_started, only_on_demand;

static bool is_serving(void)
{
    return is_started && (!only_on_demand || shmwin_demand_exists());
}

static void *allocate(size_t bytes, size_t alignment)
{
    static _Atomic unsigned long long loads_seen;
    shmwin_imports_visit_new(&loads_seen, shmwin_free_intercept);
    void *memory = shmwin_pool_alloc(bytes, alignment);
    if (memory)
        shmwin_host_unlist_block(memory); // an earlier block here may have gone to free()
    return memory;
}

// In a later MPI Session, MPI_Free_mem would hand the blocks of an earlier one to free().
static void start(bool on_demand)
{
    shmwin_pool_visit(shmwin_host_list_block);
    only_on_demand = on_demand;
    is_started = true;
}

static void stop(void)
{
    is_started = false;
    shmwin_pool_trim();
}

const struct shmwin_mpool shmwin_mpool = {
    is_serving,       allocate, shmwin_free_either, start, stop, shmwin_demand_note_window,
    shmwin_pool_range};
