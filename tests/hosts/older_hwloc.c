// Preloaded, makes hwloc claim the version API, and refuse the flags that came with 2.5.
#include <errno.h>
#include <hwloc.h>

unsigned hwloc_get_api_version(void)
{
    return API;
}

int hwloc_topology_set_flags(hwloc_topology_t topology, unsigned long flags)
{
    (void)topology;
    errno = EINVAL;
    return flags & HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING ? -1 : 0;
}
