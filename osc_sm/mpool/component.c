// The mpool plug-in: serves MPI_Alloc_mem from the shareable pool. It lies idle unless the osc
// plug-in starts it, so Open MPI's transports, which pick their pools earlier, never get it.
#include "osc_sm/mpool/component.h"

#include <opal/mca/mpool/base/mpool_base_tree.h>

#include "osc_sm/host/fit.h"
#include "osc_sm/mpool/demand.h"
#include "osc_sm/mpool/free.h"
#include "shmem/share/pool.h"

SHMWIN_EXPORT extern struct shmwin_mpool_component mca_mpool_shmwin_component;

static bool serving, only_on_demand;

// The host still lists a block that went to free().
static void forget_in_host(void *memory)
{
    mca_mpool_base_tree_item_t *item = mca_mpool_base_tree_find(memory);
    if (item) {
        mca_mpool_base_tree_delete(item);
        mca_mpool_base_tree_item_put(item);
    }
}

static void *allocate(mca_mpool_base_module_t *self, size_t bytes, size_t alignment, uint32_t flags)
{
    (void)self;
    (void)flags;
    static _Atomic unsigned long long loads_seen;
    shmwin_imports_visit_new(&loads_seen, shmwin_free_intercept);
    void *memory = shmwin_pool_alloc(bytes, alignment);
    if (memory)
        forget_in_host(memory);
    return memory;
}

static void release(mca_mpool_base_module_t *self, void *memory)
{
    (void)self;
    shmwin_free_either(memory);
}

static mca_mpool_base_module_t module = {
    .mpool_component = &mca_mpool_shmwin_component.base,
    .mpool_alloc = allocate,
    .mpool_free = release,
    .mpool_name = "shmwin",
};

// Hints ask for memory of some other kind.
static int query(const char *hints, int *priority, mca_mpool_base_module_t **chosen)
{
    if (!serving || (hints && *hints) || (only_on_demand && !shmwin_demand_exists()))
        return OPAL_ERR_NOT_AVAILABLE;
    *priority = mca_mpool_base_default_priority + 1;
    *chosen = &module;
    return OPAL_SUCCESS;
}

// Open MPI forgets its allocations when the last MPI Session ends. In a later one, MPI_Free_mem
// would hand them to free().
static void remind_host(void *memory, size_t bytes)
{
    if (mca_mpool_base_tree_find(memory))
        return;
    mca_mpool_base_tree_item_t *item = mca_mpool_base_tree_item_get();
    if (!item)
        return;
    item->key = memory;
    item->num_bytes = bytes;
    item->mpool = &module;
    item->count = 0;
    mca_mpool_base_tree_insert(item);
}

static struct shmwin_place place(const void *base, size_t bytes)
{
    shmwin_demand_note_window();
    return shmwin_pool_place(base, bytes);
}

static void start(bool on_demand)
{
    only_on_demand = on_demand;
    shmwin_pool_visit(remind_host);
    serving = true;
}

static void stop(void)
{
    serving = false;
    shmwin_pool_trim();
}

static int register_component(void)
{
    return shmwin_host_fits("mpool") ? OPAL_SUCCESS : OPAL_ERR_NOT_AVAILABLE;
}

struct shmwin_mpool_component mca_mpool_shmwin_component = {
    .base.mpool_version =
        {
            OPAL_MCA_BASE_VERSION_2_1_0("mpool", 3, 0, 0),
            .mca_component_name = "shmwin",
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                  OMPI_RELEASE_VERSION),
            .mca_register_component_params = register_component,
        },
    .base.mpool_query = query,
    .version = SHMWIN_VERSION,
    .start = start,
    .stop = stop,
    .place = place,
};
