// The mpool component that mpool.h describes.
#include "osc_sm/runtime/host/mpool.h"

#include "osc_sm/runtime/host/fit.h"
#include "shmem/share/pool.h"

#include <opal/mca/mpool/base/base.h>
#include <opal/mca/mpool/base/mpool_base_tree.h>

__attribute__((visibility("default"))) extern mca_mpool_base_component_t mca_mpool_shmwin_component;

static bool (*serves)(const char *hints); // NULL unless the pool is on offer

static void *allocate(mca_mpool_base_module_t *self, size_t bytes, size_t alignment, uint32_t flags)
{
    (void)self, (void)flags;
    return shmwin_pool_alloc(bytes, alignment);
}

static void release(mca_mpool_base_module_t *self, void *memory)
{
    (void)self;
    shmwin_pool_free(memory);
}

static mca_mpool_base_module_t module = {
    .mpool_component = &mca_mpool_shmwin_component,
    .mpool_alloc = allocate,
    .mpool_free = release,
    .mpool_name = "shmwin",
};

static int query(const char *hints, int *priority, mca_mpool_base_module_t **chosen)
{
    if (!serves || !serves(hints))
        return OPAL_ERR_NOT_AVAILABLE;
    *priority = mca_mpool_base_default_priority + 1;
    *chosen = &module;
    return OPAL_SUCCESS;
}

static void list_block(void *memory, size_t bytes)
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

// The host forgets its blocks when the last MPI Session ends. They are listed again here, or
// MPI_Free_mem in a later session would hand them to free().
void shmwin_host_offer_pool(bool (*is_asked_for)(const char *hints))
{
    shmwin_pool_visit(list_block);
    serves = is_asked_for;
}

void shmwin_host_withdraw_pool(void)
{
    serves = NULL;
}

static int register_component(void)
{
    return shmwin_host_fits("mpool") ? OPAL_SUCCESS : OPAL_ERR_NOT_AVAILABLE;
}

mca_mpool_base_component_t mca_mpool_shmwin_component = {
    .mpool_version =
        {
            OPAL_MCA_BASE_VERSION_2_1_0("mpool", 3, 0, 0),
            .mca_component_name = "shmwin",
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                  OMPI_RELEASE_VERSION),
            .mca_register_component_params = register_component,
        },
    .mpool_query = query,
};
