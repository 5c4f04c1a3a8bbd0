// An allgather. A few ranks read each other's pieces directly. More ranks collect short blocks up
// the tree and hand the whole down, and pass long ones round the ring.
#pragma once

#include "shmem/collective/team.h"
#include "shmem/data/buffer.h"

struct shmwin_gathering {
    const struct shmwin_buffer *input; // NULL if this rank's block of the output holds it
    struct shmwin_buffer output;       // the block of rank 0; all have as many bytes as the inputs
    ptrdiff_t stride;                  // from one rank's block to the next
};

void shmwin_allgather(struct shmwin_team *team, const struct shmwin_gathering *gathering);
