// An allgather. In a small team, the ranks read each other's blocks directly. A larger team
// collects short blocks up the tree and hands the whole down, and passes long blocks round the
// ring.
#pragma once

#include "shmem/collective/team.h"
#include "shmem/data/buffer.h"

struct shmwin_gathering {
    const struct shmwin_buffer *input; // NULL if this rank's block of the output holds it
    struct shmwin_buffer output;       // the block of rank 0
    ptrdiff_t stride;                  // from one rank's block to the next
};

// MPI wants an input to be as long as a block, but Open MPI lets it be shorter. The block then ends
// with the bytes that it had on its own rank. A longer input is cut. Returns false if the team is
// abandoned; this rank's input is then as it was.
bool shmwin_allgather(struct shmwin_team *team, const struct shmwin_gathering *gathering);
