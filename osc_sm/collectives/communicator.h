// What one rank keeps for a communicator whose collectives are served in shared memory.
#pragma once

#include "osc_sm/runtime/agreement/agreement.h"
#include "osc_sm/runtime/config/value.h"
#include "osc_sm/runtime/stuck/stuck.h"
#include "shmem/collective/broadcast.h"
#include "shmem/collective/roll_call.h"
#include "shmem/collective/team.h"
#include "shmem/memory/segment.h"

struct shmwin_communicator {
    int rank, ranks;
    enum shmwin_collectives mode;
    bool may_meet_devices; // whether buffers may be on a GPU
    uint8_t calls;         // that were served; it wraps
    uint8_t pause_mask;    // occasional work is due when these bits of `calls` are 0
    const char *call;      // the name of the current one
    struct shmwin_team team;
    struct shmwin_broadcasts broadcasts;
    struct shmwin_roll_call roll_call; // for MPI_Reduce

    MPI_Comm comm;
    int failure; // why no wait can end any more, or MPI_SUCCESS
    struct shmwin_segment *segment;
    struct shmwin_circle circle;
};

// Collective. Returns NULL on all ranks or on none.
struct shmwin_communicator *shmwin_communicator_new(struct shmwin_agreement *agreement,
                                                    const struct shmwin_locality *localities);
void shmwin_communicator_delete(struct shmwin_communicator *communicator);

// Says so, once, if this rank has found a neighbour in another call than its own.
void shmwin_communicator_name_dissenter(struct shmwin_communicator *communicator);
