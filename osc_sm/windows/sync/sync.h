// The synchronisation calls. Each returns an MPI class.
#pragma once

#include "osc_sm/runtime/host/window.h"

SHMWIN_SLOT_TYPE(fence) shmwin_win_fence;
SHMWIN_SLOT_TYPE(start) shmwin_win_start;
SHMWIN_SLOT_TYPE(complete) shmwin_win_complete;
SHMWIN_SLOT_TYPE(post) shmwin_win_post;
SHMWIN_SLOT_TYPE(wait) shmwin_win_wait;
SHMWIN_SLOT_TYPE(test) shmwin_win_test;
SHMWIN_SLOT_TYPE(lock) shmwin_win_lock;
SHMWIN_SLOT_TYPE(unlock) shmwin_win_unlock;
SHMWIN_SLOT_TYPE(lock_all) shmwin_win_lock_all;
SHMWIN_SLOT_TYPE(unlock_all) shmwin_win_unlock_all;
SHMWIN_SLOT_TYPE(sync) shmwin_win_sync;
SHMWIN_SLOT_TYPE(flush) shmwin_win_flush;
SHMWIN_SLOT_TYPE(flush_all) shmwin_win_flush_all;
SHMWIN_SLOT_TYPE(flush_local) shmwin_win_flush_local;
SHMWIN_SLOT_TYPE(flush_local_all) shmwin_win_flush_local_all;

// End whatever access epochs are open, for MPI_Win_free: other ranks may be waiting for that.
struct shmwin_window;
void shmwin_end_start_epoch(struct shmwin_window *window);
void shmwin_end_lock_epochs(struct shmwin_window *window);
