// An operation on a peer's private memory, and where it goes.
#pragma once

#include "shmem/atomic/stripes.h"
#include "shmem/queue/endpoint.h"

// One rank's memory in one window. It must stay in place until it has been flushed.
struct shmwin_queue {
    struct shmwin_connection *connection;
    struct shmwin_stripes *stripes;
    uintptr_t stripes_there; // the address of the peer's view of the same stripes
    uintptr_t key_bias;
};

struct shmwin_queue_work {
    enum shmwin_action action;
    enum shmwin_op op;     // SHMWIN_REPLACE for the actions that have none
    enum shmwin_type type; // SHMWIN_U8 for put and get
    // The operand of a swap is what to compare with, then the new value. A side that the action
    // does not have is not used.
    struct shmwin_cursor *target, *operand, *result;
    size_t bytes; // of the target
    bool is_due;  // a flush follows at once, so nothing is gained by collecting messages
};
