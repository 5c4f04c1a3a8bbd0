// What mca_mpool_shmwin.so offers mca_osc_shmwin.so, which finds it through Open MPI's framework.
#ifndef SHMWIN_MPOOL_COMPONENT_H
#define SHMWIN_MPOOL_COMPONENT_H

#include "osc_sm/host/host.h"
#include "shmem/share/place.h"

#include <opal/mca/mpool/base/base.h>

struct shmwin_mpool_component {
    mca_mpool_base_component_t base;
    const char *version; // of shmwin; the members below may differ in another
    void (*start)(bool on_demand);
    void (*stop)(void);
    struct shmwin_place (*place)(const void *base, size_t bytes);
};

#endif
