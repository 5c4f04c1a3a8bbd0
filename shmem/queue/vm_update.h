// Accumulates on a peer's private memory by its origin, who owns the stripes, reads the old values
// with process_vm_readv and writes the new ones with process_vm_writev.
#pragma once

#include "shmem/queue/work.h"

// Enough that the calls' fixed price does not show, and little enough to stay in the cache.
enum { SHMWIN_VM_UPDATE_BYTES = 128 << 10 };

// For an update of at most that size, and one thread at a time. Returns the bytes done, which are
// whole elements, and leaves the cursors as they are.
size_t shmwin_vm_update(const struct shmwin_queue *queue, const struct shmwin_queue_work *work);
