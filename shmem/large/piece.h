// A large put, get or accumulate, and the work on a piece of it.
#pragma once

#include "shmem/atomic/bulk.h"
#include "shmem/data/buffer.h"
#include "shmem/queue/lane.h"

struct shmwin_large {
    enum shmwin_action action;      // SHMWIN_PUT, SHMWIN_GET or SHMWIN_UPDATE
    struct shmwin_buffer near, far; // the origin's own, and the target's; they do not overlap
    size_t bytes;
    struct shmwin_update update;
    bool streams; // long blocks are stored around the caches
};

// Offsets count the bytes of the transfer, without gaps.
struct shmwin_slice {
    size_t offset, bytes;
};

void shmwin_cursor_at(struct shmwin_cursor *cursor, const struct shmwin_buffer *buffer,
                      size_t offset);

// Both sides are mapped here.
void shmwin_work_on(const struct shmwin_large *large, struct shmwin_slice piece);

// Whether the blocks on both sides are long enough for process_vm_* to pay.
bool shmwin_suits_process_vm(const struct shmwin_large *large);
