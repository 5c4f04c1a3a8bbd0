// The struct that the host loads from mca_mpool_shmwin.so.
#ifndef SHMWIN_HOST_MPOOL_COMPONENT_H
#define SHMWIN_HOST_MPOOL_COMPONENT_H

#include "osc_sm/host/mpool.h"

#include <opal/mca/mpool/base/base.h>

#define SHMWIN_MPOOL_VERSION SHMWIN_VERSION ", interface 2"

struct shmwin_mpool_component {
    mca_mpool_base_component_t base;
    const char *version; // the member below may differ in another
    const struct shmwin_mpool *mpool;
};

#endif
