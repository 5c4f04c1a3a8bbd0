#include "osc_sm/windows/preload/link.h"

#include <dlfcn.h>

bool shmwin_link_connect(const char *connector, const struct shmwin_link *link)
{
    shmwin_connector *connect = (shmwin_connector *)(uintptr_t)dlsym(RTLD_DEFAULT, connector);
    return connect && connect(link);
}
