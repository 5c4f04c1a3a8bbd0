#include "osc_sm/host/mpool_component.h"

#include <string.h>

// Open MPI opens the mpool framework before osc_init, and the plug-in is never unloaded.
const struct shmwin_mpool *shmwin_host_find_mpool(void)
{
    const struct shmwin_mpool_component *found =
        (const void *)mca_mpool_base_component_lookup("shmwin");
    return found && strcmp(found->version, SHMWIN_MPOOL_VERSION) == 0 ? found->mpool : NULL;
}
