// Chooses the way of a put or get of middle size.
//
// Between cores that share a cache, the lane's two copies take a third of the time of one system
// call. Between others, or if the target comes and goes, they take up to four times as long as it
// does. The topology does not tell which is the case, so a few system calls are timed in each
// period of transfers. The lane then gets a little credit, and is used until it has lost that.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

enum {
    SHMWIN_CHOICE_FROM = 1 << 10, // shorter runs take the lane, unless the target is away
    SHMWIN_CHOICE_CLASSES = 6,    // of sizes, each up to twice as large as the last
    SHMWIN_CHOICE_BELOW = SHMWIN_CHOICE_FROM << SHMWIN_CHOICE_CLASSES,
};

// The caller times a transfer that takes one of the last two ways, and reports it.
enum shmwin_way { SHMWIN_BY_VM, SHMWIN_BY_TIMED_VM, SHMWIN_BY_LANE };

// For one peer, direction and class. Zeroed state is valid. Threads may lose each other's updates,
// which costs only speed.
struct shmwin_choice {
    _Atomic uint32_t turns;
    _Atomic int64_t vm_cost, credit; // in nanoseconds per KiB
};

// For `bytes` from SHMWIN_CHOICE_FROM to below SHMWIN_CHOICE_BELOW.
SHMWIN_INLINE int shmwin_choice_class(size_t bytes)
{
    return __builtin_clzll(SHMWIN_CHOICE_FROM) - __builtin_clzll(bytes);
}

enum shmwin_way shmwin_choice_next(struct shmwin_choice *choice);
void shmwin_choice_report(struct shmwin_choice *choice, enum shmwin_way way, size_t bytes,
                          uint64_t ns);
