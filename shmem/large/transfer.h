// Large transfers, with the target's help if it waits in MPI. `where` is NULL if the target is not
// to be asked. Thread-safe.
#pragma once

#include "shmem/large/origin.h"
#include "shmem/queue/queue.h"

enum {
    SHMWIN_LARGE_MAPPED = 1 << 20,  // below this, asking for help costs more than it usually brings
    SHMWIN_LARGE_QUEUED = 64 << 10, // below this, half a copy is not worth a second system call
    SHMWIN_LARGE_FORCED = 64,
};

// The bytes of this process's transfers that helpers have moved.
extern _Atomic unsigned long long shmwin_helped_bytes;

// Both sides are mapped here.
void shmwin_transfer_mapped(struct shmwin_board *board, struct shmwin_large *large,
                            const struct shmwin_whereabouts *where);

// A put or get by process_vm_*, whose far side is at the addresses of a peer. What Linux refuses
// takes the queue.
void shmwin_transfer_private(struct shmwin_board *board, const struct shmwin_large *large,
                             const struct shmwin_whereabouts *where,
                             const struct shmwin_queue *queue);
