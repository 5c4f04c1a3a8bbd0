// Keeps a direct access from reaching a target whose epoch is not open yet. The inner window's
// lock, start and fence may return before the target is ready. Operations that go through the inner
// window are held back there, but those that go through shared memory must wait here.
#pragma once

#include "osc_sm/windows/network/spanning.h"

// Waits until the epoch is open at the local rank `near`. False if there is no such epoch, or no
// way to find out. `offset` is that of a byte of the access.
bool shmwin_guard_await(struct shmwin_spanning *spanning, int near, uintptr_t offset);

// A program that has asked for its neighbours' addresses may load and store without a call. For
// such a program, these wait for one neighbour's epoch, or for all that have begun.
void shmwin_guard_await_for_loads_from(struct shmwin_spanning *spanning, int near);
void shmwin_guard_await_for_loads(struct shmwin_spanning *spanning);

// Waits for the neighbour's MPI_Win_post, unless another call has done so in this epoch.
void shmwin_guard_await_post(struct shmwin_spanning *spanning, int near);
