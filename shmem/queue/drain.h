// The origin carries out its own messages, with process_vm_*, when the target is away, which means
// that it is not calling MPI. The caller consumes the lane and holds the outbox's mutex. After a
// failure the next message says how much of it is done, and the rest is for the target.
#pragma once

#include "shmem/queue/work.h"

// Carries out the next message, which was posted to `queue`, and with it as many of the following
// ones up to `end` as fit the same system calls.
bool shmwin_drain(struct shmwin_lane *lane, const struct shmwin_queue *queue, uint32_t end);
