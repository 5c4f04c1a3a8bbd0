// The bytes of a call's buffer that the checker watches. They are worked out when the call begins,
// since its datatype may be freed before it ends.
#pragma once

#include "osc_sm/runtime/host/host.h"
#include "osc_sm/tools/race/shadow.h"

// Zeroed, it is empty. Sampling pauses while a footprint has bytes in a shared window.
struct shmwin_footprint {
    struct shmwin_strip *strips;
    size_t count, room;
    size_t bytes; // of the whole buffer, watched or not
    uint32_t site;
    unsigned pauses;
};

// Arguments that MPI will refuse add nothing. These two take the checker's mutex if they need it.
void shmwin_footprint_add(struct shmwin_footprint *footprint, const void *buffer, MPI_Count count,
                          MPI_Datatype type);
void shmwin_footprint_drop(struct shmwin_footprint *footprint);

// Checks an access to its first `bytes`. The caller has the mutex.
void shmwin_footprint_touch(const struct shmwin_footprint *footprint, enum shmwin_touch kind,
                            size_t bytes);

// How many bytes a receive or a read has brought.
size_t shmwin_bytes_of_status(const MPI_Status *status);
