// Large transfers, with the target's help if it waits in MPI. They are complete on return, unless
// they take the queue. Thread-safe.
#pragma once

#include "shmem/large/origin.h"
#include "shmem/queue/queue.h"

enum {
    SHMWIN_LARGE_MAPPED = 128 << 10, // below this, one core is done before a second has heard of it
    SHMWIN_LARGE_QUEUED = 8 << 10,   // and below this, a system call costs more than any copy
    SHMWIN_LARGE_FORCED = 64,
};

// That other ranks have done of this process's transfers.
extern _Atomic unsigned long long shmwin_helped_bytes;

// Both sides are mapped here.
void shmwin_transfer_mapped(struct shmwin_board *board, struct shmwin_large *large,
                            const struct shmwin_whereabouts *where);

// The far side is at the addresses of a peer. False, with nothing done, if there is no choice: it
// has too many blocks, or a timing could wait for a target that computes.
bool shmwin_transfer_queued(struct shmwin_board *board, struct shmwin_large *large,
                            const struct shmwin_whereabouts *where,
                            const struct shmwin_queue *queue);
