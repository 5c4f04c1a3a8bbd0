// A broadcast. Its pieces spread from the root along the tree, so long ones form a pipeline.
#pragma once

#include "shmem/collective/team.h"
#include "shmem/data/buffer.h"

// The ranks' buffers have the same number of bytes, in any layouts.
void shmwin_broadcast(struct shmwin_team *team, const struct shmwin_buffer *buffer, int root);
