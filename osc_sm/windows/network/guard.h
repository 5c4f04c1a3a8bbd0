// The inner window's lock, start and fence may return before the target is ready. Its own
// operations then wait inside it; a direct access must wait here.
#pragma once

#include "osc_sm/windows/network/spanning.h"

// Waits until the epoch is open at the local rank `near`. False if there is no such epoch, or it
// cannot be told. `offset` is that of a byte of the access.
bool shmwin_guard_await(struct shmwin_spanning *spanning, int near, uintptr_t offset);

// The same for one epoch or all that are begun, if the program has its neighbours' addresses.
void shmwin_guard_await_for_loads_from(struct shmwin_spanning *spanning, int near);
void shmwin_guard_await_for_loads(struct shmwin_spanning *spanning);

// Each post is awaited exactly once.
void shmwin_guard_await_post(struct shmwin_spanning *spanning, int near);
