// The mpool component as the host sees it. It is a plug-in of its own, mca_mpool_shmwin.so.
#ifndef SHMWIN_HOST_MPOOL_H
#define SHMWIN_HOST_MPOOL_H

#include "osc_sm/host/host.h"
#include "shmem/share/place.h"

// What that plug-in does. osc_sm/mpool/pool.c defines it.
struct shmwin_mpool {
    // For the host.
    bool (*is_serving)(void);
    void *(*allocate)(size_t bytes, size_t alignment);
    void (*release)(void *memory);
    // For the osc plug-in.
    void (*start)(bool on_demand);
    void (*stop)(void);
    void (*note_window)(void); // on the program's own memory
    struct shmwin_place (*place)(const void *base, size_t bytes);
};

extern const struct shmwin_mpool shmwin_mpool;

// The host lists each block until MPI_Free_mem, or until the last MPI Session ends.
void shmwin_host_list_block(void *memory, size_t bytes);
void shmwin_host_unlist_block(void *memory);

// For the osc plug-in: the other one, if it is loaded and of this version.
const struct shmwin_mpool *shmwin_host_find_mpool(void);

#endif
