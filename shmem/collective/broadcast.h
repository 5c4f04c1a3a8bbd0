// A broadcast. Its pieces spread from the root along the tree, so long ones form a pipeline.
#pragma once

#include "shmem/collective/team.h"
#include "shmem/data/buffer.h"

// The ranks' buffers may have any layouts. MPI wants them to be equally long, but Open MPI lets a
// receiver's be longer, and programs count on that. Returns false if it is too short.
bool shmwin_broadcast(struct shmwin_team *team, const struct shmwin_buffer *buffer, int root);
