// What one rank keeps for a communicator whose collectives are served in shared memory.
#pragma once

#include "osc_sm/runtime/agreement/agreement.h"
#include "osc_sm/runtime/config/value.h"
#include "osc_sm/runtime/stuck/stuck.h"
#include "shmem/collective/team.h"
#include "shmem/memory/segment.h"

// A rank can leave a broadcast or an MPI_Reduce before the others have entered it. Open MPI matches
// each of these kinds by itself, so programs get away with calling them in different orders on
// different ranks. A team for each keeps those programs right.
enum shmwin_traffic { SHMWIN_AMONG_ALL, SHMWIN_FROM_ROOT, SHMWIN_TO_ROOT, SHMWIN_TRAFFICS };

struct shmwin_communicator {
    int rank, ranks;
    enum shmwin_collectives mode;
    bool may_meet_devices; // whether buffers may be on a GPU
    uint8_t calls;         // that were served; it wraps
    uint8_t pause_mask;    // occasional work is due when these bits of `calls` are 0
    const char *call;      // the name of the current one
    struct shmwin_team teams[SHMWIN_TRAFFICS];

    MPI_Comm comm;
    int failure; // why a team was abandoned
    struct shmwin_segment *segment;
    struct shmwin_circle circle;
};

// Collective. Returns NULL on all ranks or on none.
struct shmwin_communicator *shmwin_communicator_new(struct shmwin_agreement *agreement,
                                                    const struct shmwin_locality *localities);
void shmwin_communicator_delete(struct shmwin_communicator *communicator);

// For a call on a team that is abandoned. Names the cause if that is the program's, and returns an
// MPI class.
int shmwin_communicator_refuse(const struct shmwin_communicator *communicator,
                               const struct shmwin_team *team);
