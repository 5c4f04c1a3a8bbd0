// The mpool component as the host sees it.
#pragma once

#include "osc_sm/runtime/host/host.h"
#include "shmem/share/file_range.h"

// What that plug-in does. osc_sm/alloc_mem/pool.c defines it.
struct shmwin_mpool {
    // For the host.
    bool (*is_serving)(void);
    void *(*allocate)(size_t bytes, size_t alignment);
    void (*release)(void *memory);
    // For the osc plug-in.
    void (*start)(bool on_demand);
    void (*stop)(void);
    void (*note_window)(void); // on the program's own memory
    struct shmwin_file_range (*file_range)(const void *base, size_t bytes);
};

extern const struct shmwin_mpool shmwin_mpool;

// The host lists each block until MPI_Free_mem, or until the last MPI Session ends.
void shmwin_host_list_block(void *memory, size_t bytes);
void shmwin_host_unlist_block(void *memory);
