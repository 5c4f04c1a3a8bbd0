// Gives the ranks of a communicator one new file of shared memory.
#pragma once

#include "osc_sm/runtime/agreement/agreement.h"
#include "shmem/memory/segment.h"

// Collective. Returns this rank's mapping of the zeroed file, or NULL. A failure is noted, and the
// caller must still agree on the outcome.
struct shmwin_segment *shmwin_share_new_file(struct shmwin_agreement *agreement, size_t bytes);
