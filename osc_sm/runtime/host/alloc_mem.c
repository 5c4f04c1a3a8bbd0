#include "osc_sm/runtime/host/alloc_mem.h"

#include "osc_sm/runtime/host/host.h"

#include <opal/mca/mpool/base/mpool_base_tree.h>

bool shmwin_host_is_from_alloc_mem(void *address)
{
    return address && mca_mpool_base_tree_find(address);
}
