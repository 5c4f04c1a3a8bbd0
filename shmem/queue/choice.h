// Chooses the way of a put or get of middle size, by trying both now and then.
//
// Between cores that share a cache, the lane's two copies take a third of the time of one system
// call. Between others they take up to four times as long as it does. The topology does not tell
// which is the case: a system call's cost varies too, and a hypervisor moves the cores at will.
#pragma once

#include "shmem/base.h"

#include <stdatomic.h>

enum {
    SHMWIN_CHOICE_FROM = 1 << 10, // below this, the lane is never slower
    SHMWIN_CHOICE_CLASSES = 6,    // of sizes, each up to twice as large as the last
    SHMWIN_CHOICE_BELOW = SHMWIN_CHOICE_FROM << SHMWIN_CHOICE_CLASSES,
};

enum shmwin_way { SHMWIN_BY_VM, SHMWIN_BY_LANE, SHMWIN_WAYS };

// For one peer, direction and class. Zeroed state is valid. Threads may lose each other's updates,
// which costs only speed.
struct shmwin_choice {
    _Atomic uint32_t turns;
    struct shmwin_trial {
        _Atomic float sum, worst; // of its turns' nanoseconds per byte
    } trials[SHMWIN_WAYS];
};

struct shmwin_turn {
    enum shmwin_way way;
    struct shmwin_trial *trial; // if there is one, the caller times the transfer and adds it
};

// For `bytes` from SHMWIN_CHOICE_FROM to below SHMWIN_CHOICE_BELOW.
SHMWIN_INLINE int shmwin_choice_class(size_t bytes)
{
    return __builtin_clzll(SHMWIN_CHOICE_FROM) - __builtin_clzll(bytes);
}

struct shmwin_turn shmwin_choice_take_turn(struct shmwin_choice *choice);
void shmwin_trial_add(struct shmwin_trial *trial, size_t bytes, uint64_t ns);
